// Each G starts ten more and adds up what they send back; a leaf sends its own number. The order
// in which a scheduler runs the tree decides how many parents, and so stacks, wait at once.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <vector>

namespace gmplab::workload {
namespace {

class Skynet : public Workload {
 public:
  explicit Skynet(const Setup& setup)
      : leaves_(setup.settings.integer("leaves")),
        fanout_(setup.settings.integer("fanout")),
        handles_(setup.settings.boolean("handles")),
        spawned_(setup.procs) {}

  bool has_many_shallow_gs() const override { return true; }

  void run() override { sum_ = handles_ ? joined_sum_of(0, leaves_) : sum_of(0, leaves_); }

  void report(Report& report) const override {
    report.ops = 1 + spawned_.sum();
    report.check("sum", sum_, leaves_ * (leaves_ - 1) / 2);
  }

 private:
  std::int64_t sum_of(std::int64_t first, std::int64_t count) {
    if (count == 1) return first;
    const std::int64_t children = std::min(count, fanout_);
    // Buffered, so that a child ends at once and does not keep its stack until the parent runs.
    const Chan<std::int64_t> sums(children);
    for (std::int64_t child = 0; child < children; ++child) {
      const std::int64_t from = count * child / children;
      const std::int64_t to = count * (child + 1) / children;
      go([=, this] { sums.send(sum_of(first + from, to - from)); });
    }
    spawned_.local() += children;
    std::int64_t sum = 0;
    for (std::int64_t child = 0; child < children; ++child) sum += sums.recv().value_or(0);
    return sum;
  }

  std::int64_t joined_sum_of(std::int64_t first, std::int64_t count) {
    if (count == 1) return first;
    const std::int64_t children = std::min(count, fanout_);
    std::vector<JoinHandle<std::int64_t>> sums(children);
    for (std::int64_t child = 0; child < children; ++child) {
      const std::int64_t from = count * child / children;
      const std::int64_t to = count * (child + 1) / children;
      sums[child] = go_joinable([=, this] { return joined_sum_of(first + from, to - from); });
    }
    spawned_.local() += children;
    std::int64_t sum = 0;
    for (JoinHandle<std::int64_t>& child : sums) sum += child.join();
    return sum;
  }

  std::int64_t leaves_;
  std::int64_t fanout_;
  bool handles_;
  PerP<std::int64_t> spawned_;
  std::int64_t sum_ = 0;
};

const Register<Skynet> registered(
    "skynet", "A wide tree of Gs that add up their numbers over channels",
    {Parameter::integer("leaves", 1'000'000, 1, 1'000'000'000, "Gs", "The size of the last level"),
     Parameter::integer("fanout", 10, 2, 1'000'000, "Gs", "The children of each parent"),
     Parameter::boolean("handles", false,
                        "Whether a parent waits by join handles, or else a channel")});

}  // namespace
}  // namespace gmplab::workload
