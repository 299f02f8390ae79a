#include "runner/record.hpp"

#include <algorithm>
#include <exception>
#include <gmplab/workload.hpp>
#include <utility>

namespace gmplab::runner {
namespace {

Record failure(std::string status, std::string error) {
  Record record;
  record.status = std::move(status);
  record.error = std::move(error);
  return record;
}

Record assemble(const workload::Workload& workload, Stats stats) {
  workload::Report report;
  report.add_distribution("run_delay", stats.run_delay);
  for (const auto& [name, samples] : stats.distributions) report.add_distribution(name, samples);
  report.flags = {stats.flags.begin(), stats.flags.end()};
  workload.report(report);

  Record record;
  for (const std::string& mistake : report.mistakes) {
    record.status = "wrong_answer";
    record.error.append(record.error.empty() ? "" : "; ").append(mistake);
  }
  record.result = std::move(report.result);
  record.metrics = std::move(report.metrics);
  record.metrics["wall_ns"] = stats.wall.count();
  record.metrics["cpu_ns"] = std::max(stats.cpu - report.outside_cpu, Duration(0)).count();
  record.metrics["ops"] = report.ops;
  record.metrics["peak_rss_bytes"] = stats.peak_memory;
  for (const auto& [name, time] : stats.time_split)
    record.metrics["time_" + name + "_ns"] = time.count();
  if (stats.time_samples > 0) record.metrics["time_samples"] = stats.time_samples;
  if (stats.idle_with_work)
    record.metrics["time_idle_with_work_ns"] = stats.idle_with_work->count();
  record.histograms = std::move(report.histograms);
  record.flags = std::move(report.flags);
  record.stats = std::move(stats);
  return record;
}

}  // namespace

Record measure(const Point& point, const std::function<void(const Record&)>& on_stall) {
  Config config = point.config;
  config.on_stall = [&](const std::string& report) { on_stall(failure("stall", report)); };
  workload::Workload& workload = *point.workload;
  try {
    workload.prepare();
    return assemble(workload, run(config, [&] { workload.run(); }));
  } catch (const BadInput&) {
    throw;
  } catch (const Deadlock& deadlock) {
    return failure("deadlock", deadlock.what());
  } catch (const std::exception& error) {
    return failure("error", error.what());
  } catch (...) {
    return failure("error", "a G threw something that is not a std::exception");
  }
}

}  // namespace gmplab::runner
