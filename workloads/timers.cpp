// Gs sleep again and again, and measure how late they wake. Their first sleeps are of random
// length, so that the timers do not all fall due together.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class Timers : public Workload {
 public:
  explicit Timers(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")),
        rounds_(setup.settings.integer("rounds")),
        sleep_(setup.settings.duration("sleep")),
        grain_(setup.settings.duration("grain")),
        random_(setup.seed),
        lateness_(setup.procs),
        early_(setup.procs) {}

  void run() override {
    WaitGroup running(tasks_);
    for (std::int64_t task = 0; task < tasks_; ++task) {
      const auto phase = std::chrono::duration_cast<Duration>(sleep_ * random_.uniform());
      go([this, phase, &running] {
        sleep_for(phase);
        for (std::int64_t round = 0; round < rounds_; ++round) sleep_and_work();
        running.done();
      });
    }
    running.wait();
  }

  void report(Report& report) const override {
    Histogram lateness;
    lateness_.for_each([&](const Histogram& own) { lateness.merge(own); });
    report.ops = tasks_ * rounds_;
    report.check("sleeps", lateness.count(), report.ops);
    report.check("early", early_.sum(), 0);
    report.add_distribution("lateness", lateness);
    report.flag_few_samples(lateness);
  }

 private:
  void sleep_and_work() {
    const Time due = Clock::now() + sleep_;
    sleep_until(due);
    const Time woken = Clock::now();
    lateness_.local().add(woken - due);
    if (woken < due) ++early_.local();
    work(grain_);
  }

  std::int64_t tasks_;
  std::int64_t rounds_;
  Duration sleep_;
  Duration grain_;
  Random random_;
  PerP<Histogram> lateness_;
  PerP<std::int64_t> early_;
};

const Register<Timers> registered(
    "timers", "Gs that sleep in a loop: how late timers fire",
    {Parameter::integer("tasks", 100, 1, 1'000'000, "Gs", "How many sleep at once"),
     Parameter::integer("rounds", 200, 1, 1'000'000'000, "sleeps", "How often each sleeps"),
     Parameter::duration("sleep", "2ms", "1ns", "3600s", "The length of a sleep"),
     Parameter::duration("grain", "1us", "0", "1s", "The work after each sleep")});

}  // namespace
}  // namespace gmplab::workload
