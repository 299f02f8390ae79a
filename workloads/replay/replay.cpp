// An open-loop server whose requests are the rows of the user's trace.
//
// A request makes its blocking call, if it has one, and then computes. Its priority and its
// deadline go to the queue policy, which may pay them no heed; the report judges by them anyway.

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <set>

#include "open_loop/open_loop.hpp"
#include "replay/playback.hpp"

namespace gmplab::workload {
namespace {

using traffic::Playback;
using traffic::TracedRequest;

/// With more, priorities are a ranking of the requests rather than classes of them.
constexpr std::size_t most_classes = 32;

/// What became of some measured requests.
struct Outcome {
  void add(const TracedRequest& request, Duration its_latency, bool finished) {
    latency.add(its_latency);
    if (request.deadline == forever) return;
    tardiness.add(its_latency - request.deadline);
    missed += !finished || its_latency > request.deadline ? 1 : 0;
  }

  void report_deadlines(Report& report, const std::string& suffix) const {
    if (tardiness.count() == 0) return;
    report.metrics["deadlines_missed" + suffix] = missed;
    report.metrics["missed_share" + suffix] = static_cast<double>(missed) / tardiness.count();
  }

  Histogram latency;
  /// Of those that have a deadline. It is zero for one that was in time.
  Histogram tardiness;
  std::int64_t missed = 0;
};

class Replay : public OpenLoop {
 public:
  explicit Replay(const Setup& setup) : Replay(setup, Playback(setup)) {}

  void prepare() override {
    OpenLoop::prepare();
    latencies_.assign(playback_.trace().requests.size(), forever);
  }

  void report(Report& report) const override {
    OpenLoop::report(report);
    const bool by_priority = has_classes();
    Outcome all;
    std::map<int, Outcome> classes;
    Duration blocking{0};
    for (Playback playback = playback_; const auto request = playback.next();) {
      if (request->arrival < playback.warmup()) continue;
      const TracedRequest& row = row_of(*request);
      const bool finished = latencies_[request->index] != forever;
      const Duration latency =
          finished ? latencies_[request->index] : closed_at() - request->arrival;
      all.add(row, latency, finished);
      if (by_priority) classes[row.priority].add(row, latency, finished);
      blocking += row.blocking;
    }

    report.result["blocking_ns"] = blocking.count();
    report.result["deadlines"] = static_cast<std::int64_t>(all.tardiness.count());
    report.add_distribution("tardiness", all.tardiness);
    all.report_deadlines(report, "");
    for (const auto& [priority, outcome] : classes) {
      const std::string suffix =
          fmt::format("_priority_{}{}", priority < 0 ? "minus_" : "", std::llabs(priority));
      report.result["requests" + suffix] = static_cast<std::int64_t>(outcome.latency.count());
      report.add_distribution("latency" + suffix, outcome.latency);
      report.flag_few_samples(outcome.latency);
      outcome.report_deadlines(report, suffix);
    }
  }

 private:
  Replay(const Setup& setup, const Playback& playback)
      : OpenLoop(setup, playback), playback_(playback) {}

  const TracedRequest& row_of(const Request& request) const {
    return playback_.trace().requests[request.index];
  }

  bool has_classes() const {
    std::set<int> priorities;
    for (const TracedRequest& row : playback_.trace().requests) {
      priorities.insert(row.priority);
      if (priorities.size() > most_classes) return false;
    }
    return playback_.trace().has_priorities;
  }

  GoOptions options_for(const Request& request) const override {
    const TracedRequest& row = row_of(request);
    return {.priority = row.priority, .deadline = later(origin() + request.arrival, row.deadline)};
  }

  Duration handle(const Request& request) override {
    const Duration call = row_of(request).blocking;
    if (call > Duration(0)) blocking([call] { block_thread(call); });
    return perform(request.service);
  }

  void on_finish(const Request& request, Duration latency) override {
    latencies_[request.index] = latency;
  }

  // Every request reads these, and the generator writes what lies before them.
  alignas(2 * platform::cache_line) const Playback playback_;
  /// By request; `forever` until it has finished.
  std::vector<Duration> latencies_;
};

const Register<Replay> registered("replay", "An open-loop server that plays a CSV trace",
                                  OpenLoop::parameters(Playback::parameters()));

}  // namespace
}  // namespace gmplab::workload
