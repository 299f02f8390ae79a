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

/// Results are given for each priority only if the trace has at most this many.
constexpr std::size_t most_classes = 32;

/// The latencies and missed deadlines of some measured requests, such as those of one priority.
struct ClassTally {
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
  /// How late the requests with a deadline were; zero for one that was in time.
  Histogram tardiness;
  std::int64_t missed = 0;
};

class Replay : public OpenLoop {
 public:
  explicit Replay(const Setup& setup) : OpenLoop(setup, Playback(setup)), playback_(setup) {}

  void prepare() override {
    OpenLoop::prepare();
    latencies_.assign(playback_.trace().requests.size(), forever);
  }

  void report(Report& report) const override {
    OpenLoop::report(report);
    const bool by_priority = has_classes();
    ClassTally all;
    std::map<int, ClassTally> classes;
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
    for (const auto& [priority, tally] : classes) {
      const std::string suffix =
          fmt::format("_priority_{}{}", priority < 0 ? "minus_" : "", std::llabs(priority));
      report.result["requests" + suffix] = static_cast<std::int64_t>(tally.latency.count());
      report.add_distribution("latency" + suffix, tally.latency);
      report.flag_few_samples(tally.latency);
      tally.report_deadlines(report, suffix);
    }
  }

 private:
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

  // Aligned to keep these, which every request reads, off the lines that the generator writes.
  alignas(2 * platform::cache_line) const Playback playback_;
  /// Each request's latency; `forever` until it has finished.
  std::vector<Duration> latencies_;
};

const Register<Replay> registered("replay", "An open-loop server that plays a CSV trace",
                                  OpenLoop::parameters(Playback::parameters()));

}  // namespace
}  // namespace gmplab::workload
