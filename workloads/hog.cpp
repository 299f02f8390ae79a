// More Gs than Ps compute without ever waiting, while one more wants to run briefly on a fixed
// schedule. Only preemption gives each hog its share, and the ticker any turn at all.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>
#include <vector>

namespace gmplab::workload {
namespace {

class Hog : public Workload {
 public:
  explicit Hog(const Setup& setup)
      : duration_(setup.settings.duration("duration")),
        grain_(setup.settings.duration("grain")),
        tick_(setup.settings.duration("tick")),
        progress_(setup.settings.integer("hogs_per_p") * setup.procs) {
    if (tick_ > duration_) {
      throw BadInput("workload.tick is " + to_string(tick_) +
                     "; it must be no longer than workload.duration, " + to_string(duration_));
    }
  }

  void run() override {
    const Time start = Clock::now();
    WaitGroup running(std::ssize(progress_));
    for (std::size_t hog = 0; hog < progress_.size(); ++hog) {
      // A scheduler that never moves a G still gets hogs on every P.
      go({.p = static_cast<int>(hog) % procs()}, [&, hog] {
        progress_[hog] = compute_until(start + duration_);
        running.done();
      });
    }
    tick_from(start);
    running.wait();
  }

  void report(Report& report) const override {
    double squares = 0;
    for (const std::int64_t grains : progress_) {
      report.ops += grains;
      squares += static_cast<double>(grains) * grains;
    }
    const double total = report.ops;
    // Jain's index: 1 if all had equal shares, and k/n if k of n had everything.
    if (total > 0) report.metrics["fairness"] = total * total / (squares * progress_.size());
    report.metrics["starved"] = std::count(progress_.begin(), progress_.end(), 0);
    report.check("ticks", ticks_, duration_ / tick_);
    report.add_distribution("lateness", lateness_);
    report.flag_few_samples(lateness_);
  }

 private:
  std::int64_t compute_until(Time end) const {
    std::int64_t grains = 0;
    for (; Clock::now() < end; ++grains) work(grain_);
    return grains;
  }

  /// The schedule does not wait for a late tick, so a long delay counts for every tick it covers.
  void tick_from(Time start) {
    for (Time due = start + tick_; due <= start + duration_; due += tick_) {
      if (Clock::now() < due) sleep_until(due);
      const Time woken = Clock::now();
      lateness_.add(woken - due);
      if (woken >= due) ++ticks_;
    }
  }

  Duration duration_;
  Duration grain_;
  Duration tick_;
  /// The grains that each hog got through.
  std::vector<std::int64_t> progress_;
  Histogram lateness_;
  /// Those that did not come early.
  std::int64_t ticks_ = 0;
};

const Register<Hog> registered(
    "hog", "Gs that never wait, beside one that wants to run on time: fairness",
    {Parameter::integer("hogs_per_p", 4, 1, 1'000, "Gs", "How many hogs there are for each P"),
     Parameter::duration("duration", "1s", "1us", "3600s", "How long they compute"),
     Parameter::duration("grain", "100us", "100ns", "1s", "A hog's unit of progress"),
     Parameter::duration("tick", "100us", "1us", "3600s",
                         "The interval of the ticker's schedule")});

}  // namespace
}  // namespace gmplab::workload
