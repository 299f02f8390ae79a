// One G starts many empty ones and waits for them: the cost of a spawn, a dispatch and an exit.
// With several Ps, every task that runs elsewhere has had to be stolen or shared.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class Spawn : public Workload {
 public:
  explicit Spawn(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")), sums_(setup.procs) {}

  void run() override {
    running_.add(tasks_);
    for (std::int64_t task = 1; task <= tasks_; ++task) {
      go([this, task] {
        sums_.local() += task;
        running_.done();
      });
    }
    running_.wait();
  }

  void report(Report& report) const override {
    report.ops = tasks_;
    report.check("sum", sums_.sum(), tasks_ * (tasks_ + 1) / 2);
  }

 private:
  std::int64_t tasks_;
  PerP<std::int64_t> sums_;
  alignas(platform::cache_line) WaitGroup running_;
};

const Register<Spawn> registered("spawn", "One G starts many empty ones: the cost of a spawn",
                                 {Parameter::integer("tasks", 1'000'000, 1, 100'000'000, "Gs",
                                                     "How many are started")});

}  // namespace
}  // namespace gmplab::workload
