#include "runner/record.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <utility>

namespace gmplab::runner {
namespace {

Record assemble(const workload::Workload& workload, Stats stats) {
  workload::Report report;
  report.add_distribution("run_delay", stats.run_delay);
  for (const auto& [name, samples] : stats.distributions) report.add_distribution(name, samples);
  report.flags = {stats.flags.begin(), stats.flags.end()};
  workload.report(report);

  auto& metrics = report.metrics;
  metrics["wall_ns"] = stats.wall.count();
  metrics["cpu_ns"] = std::max(stats.cpu - report.outside_cpu, Duration(0)).count();
  metrics["ops"] = report.ops;
  metrics["peak_rss_bytes"] = stats.peak_memory;
  for (const auto& [name, time] : stats.time_split) metrics["time_" + name + "_ns"] = time.count();
  if (stats.time_samples > 0) metrics["time_samples"] = stats.time_samples;
  if (stats.idle_with_work) metrics["time_idle_with_work_ns"] = stats.idle_with_work->count();

  const std::string error = fmt::to_string(fmt::join(report.mistakes, "; "));
  return {report.mistakes.empty() ? "ok" : "wrong_answer", error, std::move(report),
          std::move(stats)};
}

}  // namespace

Record measure(const Point& point, const std::function<void(const Record&)>& on_stall) {
  Config config = point.config;
  config.on_stall = [&](const std::string& report) { on_stall({"stall", report}); };
  workload::Workload& workload = *point.workload;
  try {
    workload.prepare();
    return assemble(workload, run(config, [&] { workload.run(); }));
  } catch (const BadInput&) {
    throw;
  } catch (const Deadlock& deadlock) {
    return {"deadlock", deadlock.what()};
  } catch (const std::exception& error) {
    return {"error", error.what()};
  } catch (...) {
    return {"error", "a G threw something that is not a std::exception"};
  }
}

}  // namespace gmplab::runner
