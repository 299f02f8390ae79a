// Some Gs make slow system calls while the others compute. A P that waits with its blocked M is
// lost to them; a P that is handed off costs a thread, and the caller has to find one again.

#include <cmath>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class Syscalls : public Workload {
 public:
  explicit Syscalls(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")),
        rounds_(setup.settings.integer("rounds")),
        blockers_(std::llround(setup.settings.real("blockers") * tasks_)),
        block_(setup.settings.duration("block")),
        grain_(setup.settings.duration("grain")),
        resumes_(setup.procs),
        computations_(setup.procs) {}

  void run() override {
    WaitGroup running(tasks_);
    for (std::int64_t task = 0; task < tasks_; ++task) {
      const bool blocks = task * blockers_ % tasks_ < blockers_;  // Evenly spread.
      go([this, blocks, &running] {
        for (std::int64_t round = 0; round < rounds_; ++round) blocks ? call() : compute();
        running.done();
      });
    }
    running.wait();
  }

  void report(Report& report) const override {
    Histogram resumes;
    resumes_.for_each([&](const Histogram& own) { resumes.merge(own); });
    report.ops = tasks_ * rounds_;
    report.check("calls", resumes.count(), blockers_ * rounds_);
    report.check("computations", computations_.sum(), (tasks_ - blockers_) * rounds_);
    report.add_distribution("resume", resumes);
  }

 private:
  void call() {
    const Time returned = blocking([this] {
      block_thread(block_);
      return Clock::now();
    });
    const Duration resume = Clock::now() - returned;
    resumes_.local().add(resume);
  }

  void compute() {
    work(grain_);
    ++computations_.local();
  }

  std::int64_t tasks_;
  std::int64_t rounds_;
  std::int64_t blockers_;
  Duration block_;
  Duration grain_;
  /// From the end of a call until its G runs again.
  PerP<Histogram> resumes_;
  PerP<std::int64_t> computations_;
};

const Register<Syscalls> registered(
    "syscalls", "Blocking calls among Gs that compute: handoff and thread growth",
    {Parameter::integer("tasks", 1'000, 1, 1'000'000, "Gs", "Blockers and others together"),
     Parameter::integer("rounds", 10, 1, 1'000'000'000, "rounds",
                        "The calls or computations of each G"),
     Parameter::real("blockers", 0.1, 0, 1, "share", "The share of Gs that make calls"),
     Parameter::duration("block", "1ms", "0", "10s", "The length of a call"),
     Parameter::duration("grain", "20us", "0", "1s", "The work in a computation")});

}  // namespace
}  // namespace gmplab::workload
