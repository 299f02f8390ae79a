// Gs take turns to add one to a plain integer under one Mutex.

#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class Counting : public Workload {
 public:
  explicit Counting(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")),
        rounds_(setup.settings.integer("rounds")),
        hold_(setup.settings.duration("hold")),
        between_(setup.settings.duration("between")) {}

  void run() override {
    WaitGroup running(tasks_);
    for (std::int64_t task = 0; task < tasks_; ++task) {
      go([&] {
        for (std::int64_t round = 0; round < rounds_; ++round) {
          increment();
          if (between_ > Duration(0)) work(between_);
        }
        running.done();
      });
    }
    running.wait();
  }

  void report(Report& report) const override {
    report.ops = tasks_ * rounds_;
    report.check("count", count_, report.ops);
  }

 private:
  void increment() {
    const std::lock_guard held(mutex_);
    const std::int64_t before = count_;
    if (hold_ > Duration(0)) work(hold_);
    count_ = before + 1;
  }

  std::int64_t tasks_;
  std::int64_t rounds_;
  Duration hold_;
  Duration between_;
  alignas(platform::cache_line) Mutex mutex_;
  std::int64_t count_ = 0;
};

const Register<Counting> registered(
    "mutex", "Gs contend for one Mutex: the cost of a lock and unlock",
    {Parameter::integer("tasks", 100, 1, 1'000'000, "Gs", "How many contend"),
     Parameter::integer("rounds", 20'000, 1, 1'000'000'000, "locks", "How often each locks"),
     Parameter::duration("hold", "0", "0", "1s", "Work done while holding the lock"),
     Parameter::duration("between", "0", "0", "1s", "Work done between two locks")});

}  // namespace
}  // namespace gmplab::workload
