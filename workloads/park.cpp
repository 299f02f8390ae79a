// What a G costs in memory: first while it is queued and has never run, then while it is parked.
//
// Idle Ps would start the Gs as fast as they are made. So until the queued ones are measured, a G
// that starts holds its thread, and with it the P; at most one starts on each P.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

using namespace std::chrono_literals;

class Park : public Workload {
 public:
  explicit Park(const Setup& setup)
      : tasks_(setup.settings.integer("tasks")),
        holders_(std::min<std::int64_t>(setup.procs, tasks_ - 1)),
        sums_(setup.procs) {}

  bool has_many_shallow_gs() const override { return true; }

  void run() override {
    starting_.add(tasks_);
    running_.add(tasks_);
    const double at_start = memory();
    // Inside `blocking` the root needs no P, so no held one can stop it.
    blocking([this] {
      try {
        queue_all();
      } catch (...) {
        measured_.store(true);  // Out of memory. The root needs one of the held Ps to say so.
        throw;
      }
    });
    starting_.wait();
    parked_bytes_ = (memory() - at_start) / tasks_;
    release_.close();
    running_.wait();
  }

  void report(Report& report) const override {
    report.ops = tasks_;
    report.check("sum", sums_.sum(), tasks_ * (tasks_ + 1) / 2);
    report.metrics["queued_g_bytes"] = queued_bytes_;
    report.metrics["parked_g_bytes"] = parked_bytes_;
  }

 private:
  static double memory() { return static_cast<double>(platform::resident_memory()); }

  void queue_all() {
    std::int64_t task = 0;
    while (task < holders_) queue(++task);
    await_holders();
    const double before = memory();
    while (task < tasks_) queue(++task);
    queued_bytes_ = (memory() - before) / (tasks_ - holders_);
    measured_.store(true);
  }

  /// Their threads and stacks are not the cost of a queued G. Some policies start only a few.
  void await_holders() const {
    int seen = 0;
    do {
      seen = holding_.load();
      block_thread(poll);
    } while (holding_.load() > seen);
  }

  void hold_until_measured() {
    if (measured_.load()) return;
    // Or else sysmon would hand the P on, to one thread after another.
    const detail::RuntimeCall not_to_be_forced;
    holding_.fetch_add(1);
    while (!measured_.load()) block_thread(poll);
  }

  void queue(std::int64_t task) {
    submit({.p = task <= holders_ ? static_cast<int>(task - 1) : none}, [this, task] {
      hold_until_measured();
      starting_.done();
      release_.recv();
      sums_.local() += task;
      running_.done();
    });
  }

  static constexpr Duration poll = 1ms;

  std::int64_t tasks_;
  std::int64_t holders_;
  PerP<std::int64_t> sums_;
  Atomic<bool> measured_{false};
  Atomic<int> holding_{0};
  Chan<bool> release_;
  WaitGroup starting_;
  WaitGroup running_;
  double queued_bytes_ = 0;
  double parked_bytes_ = 0;
};

const Register<Park> registered(
    "park", "Many Gs wait at once: the memory of a queued G and of a parked one",
    {Parameter::integer("tasks", 100'000, 1, 10'000'000, "Gs", "How many are parked at once")});

}  // namespace
}  // namespace gmplab::workload
