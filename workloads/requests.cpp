// An open-loop server: requests arrive on a plan, whether or not earlier ones are done.
//
// A generator thread outside the scheduler submits one G for each request. Latency counts from the
// planned arrival, so a stall anywhere, the generator included, counts for every request that it
// delays. The Gs share nothing that they write often: each P keeps its own tally.

#include <algorithm>
#include <array>
#include <cmath>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <vector>

#include "traffic/plan.hpp"

namespace gmplab::workload {
namespace {

using namespace std::chrono_literals;
using traffic::Plan;
using traffic::Request;

/// The requests that arrived, or that finished, in the measured window.
struct Flow {
  Flow& operator+=(const Flow& other) {
    by_half[0] += other.by_half[0];
    by_half[1] += other.by_half[1];
    service += other.service;
    return *this;
  }
  std::int64_t requests() const { return by_half[0] + by_half[1]; }

  std::array<std::int64_t, 2> by_half{};
  Duration service{0};
};

/// A stretch of the plan's time.
struct Window {
  Duration length() const { return end - start; }
  bool holds(Duration time) const { return start <= time && time < end; }
  void count(Flow& flow, Duration time, Duration service) const {
    ++flow.by_half[time - start < length() / 2 ? 0 : 1];
    flow.service += service;
  }

  Duration start{0};
  Duration end{0};
};

/// Chooses the P that a request is submitted to.
class Router {
 public:
  Router(const std::string& arrive, int procs, Random random)
      : choices_(arrive == "global" ? 0 : std::min(arrive == "random" ? 1 : 2, procs)),
        procs_(procs),
        random_(random) {}

  int choose() {
    if (choices_ == 0) return none;
    const int first = random_.below(procs_);
    if (choices_ == 1) return first;
    const int second = (first + 1 + random_.below(procs_ - 1)) % procs_;
    return backlog(second) < backlog(first) ? second : first;
  }

 private:
  int choices_;
  int procs_;
  Random random_;
};

class Requests : public Workload {
 public:
  explicit Requests(const Setup& setup)
      : procs_(setup.procs),
        plan_(setup),
        drain_(setup.settings.duration("drain")),
        tallies_(setup.procs),
        router_(setup.settings.text("arrive"), setup.procs, plan_.spare_random()) {
    const Duration start = plan_.warmup() + setup.settings.duration("stall_at");
    Window& stall = setup.settings.text("stall_in") == "server" ? server_stall_ : generator_stall_;
    stall = {start, start + setup.settings.duration("stall")};
  }

  bool wants_outside_cpu() const override { return true; }

  void prepare() override {
    Plan plan = plan_;
    std::size_t requests = 0;
    while (plan.next()) ++requests;
    times_finished_.resize(requests);
    measured_ = {plan.warmup(), plan.end()};
  }

  void run() override {
    WaitGroup generating(1);
    const OutsideThread generator([&](const OutsideThread& thread) {
      origin_ = Clock::now();
      generate(thread);
      drain(thread);
      generator_.cpu = platform::thread_cpu_time();
      generating.done();
    });
    generator_.has_own_cpu = generator.has_own_cpu();
    generating.wait();
  }

  void report(Report& report) const override {
    const Outcome outcome = gather();
    report.ops = outcome.finished;
    report.result["requests"] = outcome.arrived.requests();
    report.result["service_ns"] = outcome.arrived.service.count();
    report.result["window_ns"] = measured_.length().count();
    report.check("repeated", outcome.repeated, 0);
    report.check("service_error_ns", outcome.service_error.count(), 0);

    report.add_distribution("latency", outcome.latency);
    report.flag_few_samples(outcome.latency);
    report_flow(report, "offered", outcome.arrived);
    report_flow(report, "achieved", outcome.completed);
    report.metrics["unfinished"] = outcome.unfinished;
    if (outcome.unfinished > 0) report.flags.insert("unfinished_requests");
    if (outcome.latency.count() == 0) report.flags.insert("no_requests");
    if (backlog_grew(outcome)) report.flags.insert("saturated");
    report_generator(report, outcome.latency);
  }

 private:
  /// What one P has seen of the requests that finished on it.
  struct Tally {
    Histogram latency;
    Flow completed;
    Duration served{0};
    /// The generator reads it, but only after its last request.
    Atomic<std::int64_t> finished{0};
  };

  struct Outcome {
    Histogram latency;
    Flow arrived;
    Flow completed;
    /// Warm-up included.
    std::int64_t finished = 0;
    std::int64_t unfinished = 0;
    std::int64_t repeated = 0;
    /// The work that finished requests did, less the work that was planned for them.
    Duration service_error{0};
  };

  Duration elapsed() const { return Clock::now() - origin_; }

  // The generator's side.

  void generate(const OutsideThread& thread) {
    Plan plan = plan_;
    while (const auto request = plan.next()) {
      const bool stalled = generator_stall_.holds(request->arrival);
      const Duration due = stalled ? generator_stall_.end : request->arrival;
      if (elapsed() < due) thread.wait_until(origin_ + due);
      if (request->arrival >= measured_.start) generator_.lag.add(elapsed() - request->arrival);
      if (!submit({.p = router_.choose()}, [this, request = *request] { serve(request); })) return;
    }
  }

  /// Waits for the last requests, and then gives up on any that are left.
  void drain(const OutsideThread& thread) {
    const Duration poll = std::max<Duration>(plan_.mean_service(), 100us);
    const Duration limit = elapsed() + drain_;
    while (finished() < std::ssize(times_finished_) && elapsed() < limit) {
      thread.wait_until(origin_ + std::min(elapsed() + poll, limit));
    }
    closed_.store(true);
    generator_.closed_at = elapsed();
  }

  std::int64_t finished() const {
    std::int64_t sum = 0;
    tallies_.for_each([&](const Tally& tally) { sum += tally.finished.load(); });
    return sum;
  }

  // The server's side.

  void serve(const Request& request) {
    if (closed_.load()) return;
    if (server_stall_.length() > 0ns) hold_through_stall();
    const Duration served = plan_.fanout() == 1 ? perform(request.service) : fan_out(request);
    const Duration now = elapsed();
    if (closed_.load()) return;

    Tally& tally = tallies_.local();
    if (request.arrival >= measured_.start) tally.latency.add(now - request.arrival);
    if (measured_.holds(now)) measured_.count(tally.completed, now, served);
    tally.served += served;
    ++times_finished_[request.index];
    tally.finished.fetch_add(1);
  }

  /// Outside `blocking`, so that the P stands still too, as it would if the process were paused.
  void hold_through_stall() const {
    const Duration now = elapsed();
    if (server_stall_.holds(now)) block_thread(server_stall_.end - now);
  }

  Duration perform(Duration service) const {
    if (!closed_.load()) work(service);
    return service;
  }

  Duration fan_out(const Request& request) const {
    const Chan<Duration> replies(plan_.fanout());
    plan_.for_each_task(request.index, [&](Duration service) {
      go([=, this] { replies.send(perform(service)); });
    });
    Duration served{0};
    for (int task = 0; task < plan_.fanout(); ++task) served += replies.recv().value_or(0ns);
    return served;
  }

  // The report.

  Outcome gather() const {
    Outcome outcome;
    tallies_.for_each([&](const Tally& tally) {
      outcome.latency.merge(tally.latency);
      outcome.completed += tally.completed;
      outcome.service_error += tally.served;
    });
    Plan plan = plan_;
    while (const auto request = plan.next()) {
      const int times = times_finished_[request->index];
      outcome.finished += times;
      outcome.repeated += times > 1 ? 1 : 0;
      outcome.service_error -= times * request->service;
      if (request->arrival < measured_.start) continue;
      measured_.count(outcome.arrived, request->arrival, request->service);
      if (times > 0) continue;
      // It has waited at least this long. Leaving it out would flatter the slowest scheduler.
      outcome.latency.add(generator_.closed_at - request->arrival);
      ++outcome.unfinished;
    }
    return outcome;
  }

  void report_flow(Report& report, const std::string& name, const Flow& flow) const {
    const double window = measured_.length().count();
    report.metrics[name + "_load"] = flow.service.count() / (window * procs_);
    report.metrics[name + "_per_s"] = flow.requests() * 1e9 / window;
  }

  /// In both halves of the window, by more than chance moves a queue that just keeps up.
  bool backlog_grew(const Outcome& outcome) const {
    const auto grew = [&](std::size_t half) {
      const double arrived = outcome.arrived.by_half[half];
      return arrived - outcome.completed.by_half[half] > 2 * std::sqrt(arrived * plan_.burst());
    };
    return grew(0) && grew(1);
  }

  void report_generator(Report& report, const Histogram& latency) const {
    report.outside_cpu = generator_.cpu;
    report.metrics["generator_cpu_ns"] = generator_.cpu.count();
    report.add_distribution("generator_lag", generator_.lag);
    if (!generator_.has_own_cpu) report.flags.insert("generator_shares_cpu");
    for (const double share : {0.5, 0.99}) {
      if (generator_.lag.quantile(share) > latency.quantile(share) / 10) {
        report.flags.insert("generator_lagged");
      }
    }
  }

  // Every request reads these, and nothing writes them while requests arrive.
  int procs_;
  const Plan plan_;
  Duration drain_;
  Window measured_;
  Window server_stall_;
  Window generator_stall_;
  Time origin_;
  Atomic<bool> closed_{false};
  PerP<Tally> tallies_;
  /// By request.
  std::vector<std::uint8_t> times_finished_;

  // Only the generator writes these.
  alignas(2 * platform::cache_line) Router router_;
  struct {
    bool has_own_cpu = false;
    Histogram lag;
    Duration cpu{0};
    Duration closed_at{0};
  } generator_;
};

std::vector<Parameter> parameters() {
  std::vector<Parameter> all = Plan::parameters();
  all.insert(
      all.end(),
      {Parameter::choice("arrive", {"global", "random", "two-choices"},
                         "Which P a request is for: none, a random one, or the less busy of two"),
       Parameter::duration("drain", "1s", "0", "86400s",
                           "How long the last requests get before they count as unfinished"),
       Parameter::duration("stall", "0", "0", "3600s", "The length of one injected stall"),
       Parameter::duration("stall_at", "0", "0", "86400s",
                           "When it starts, from the end of the warm-up"),
       Parameter::choice("stall_in", {"server", "generator"}, "What stands still")});
  return all;
}

const Register<Requests> registered("requests", "An open-loop server: tail latency against load",
                                    parameters());

}  // namespace
}  // namespace gmplab::workload
