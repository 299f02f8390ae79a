// Items pass through a chain of Gs joined by channels. Every step wakes the next stage, so the
// scheduler must choose between running it here, soon, and waking another thread for it.

#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

/// Depends on the order of its inputs, so that a skipped stage or two swapped items show.
std::uint32_t fold(std::uint32_t into, std::uint32_t value) { return into * 1'000'003U + value; }

class Pipeline : public Workload {
 public:
  explicit Pipeline(const Setup& setup)
      : items_(setup.settings.count("items")),
        stages_(setup.settings.count("stages")),
        buffer_(setup.settings.count("buffer")),
        grain_(setup.settings.duration("grain")) {}

  void run() override {
    Link last(buffer_);
    go([this, first = last] {
      for (int item = 0; item < items_; ++item) first.send(item);
      first.close();
    });
    for (int stage = 0; stage < stages_; ++stage) {
      const Link next(buffer_);
      go([=, this] { pass_on(stage, last, next); });
      last = next;
    }
    while (const auto value = last.recv()) checksum_ = fold(checksum_, *value);
  }

  void report(Report& report) const override {
    std::uint32_t expected = 0;
    for (int item = 0; item < items_; ++item) {
      std::uint32_t value = item;
      for (int stage = 0; stage < stages_; ++stage) value = fold(value, stage + 1);
      expected = fold(expected, value);
    }
    report.ops = std::int64_t{items_} * stages_;
    report.check("checksum", checksum_, expected);
    report.metrics["work_ns"] = static_cast<double>(grain_.count()) * report.ops;
  }

 private:
  using Link = Chan<std::uint32_t>;

  void pass_on(int stage, const Link& in, const Link& out) const {
    while (const auto value = in.recv()) {
      work(grain_);
      out.send(fold(*value, stage + 1));
    }
    out.close();
  }

  int items_;
  int stages_;
  int buffer_;
  Duration grain_;
  std::uint32_t checksum_ = 0;
};

const Register<Pipeline> registered(
    "pipeline", "Items pass through a chain of Gs: wake-up chains",
    {Parameter::integer("items", 10'000, 1, 1'000'000'000, "items", "How many pass through"),
     Parameter::integer("stages", 16, 1, 100'000, "Gs", "The length of the chain"),
     Parameter::integer("buffer", 1, 0, 4'096, "items", "The capacity of each channel"),
     Parameter::duration("grain", "2us", "0", "1s", "A stage's work on one item")});

}  // namespace
}  // namespace gmplab::workload
