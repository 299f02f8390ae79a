// Gs that do nothing but yield: the cost of a switch and of a trip through the run queue.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class Yield : public Workload {
 public:
  explicit Yield(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")),
        rounds_(setup.settings.integer("rounds")),
        yields_(setup.procs) {}

  void run() override {
    WaitGroup running(tasks_);
    for (std::int64_t task = 0; task < tasks_; ++task) {
      go([&] {
        for (std::int64_t round = 0; round < rounds_; ++round) {
          yield();
          ++yields_.local();
        }
        running.done();
      });
    }
    running.wait();
  }

  void report(Report& report) const override {
    report.ops = tasks_ * rounds_;
    report.check("yields", yields_.sum(), report.ops);
  }

 private:
  std::int64_t tasks_;
  std::int64_t rounds_;
  PerP<std::int64_t> yields_;
};

const Register<Yield> registered(
    "yield", "Gs that only yield: the cost of a switch",
    {Parameter::integer("tasks", 100, 1, 1'000'000, "Gs", "How many take turns"),
     Parameter::integer("rounds", 2'000, 1, 1'000'000'000, "yields", "How often each yields")});

}  // namespace
}  // namespace gmplab::workload
