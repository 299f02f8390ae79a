#include "micro.hpp"

namespace gmplab::micro {
namespace {

void measure(State& state, const Config& config, void (*root)(State&),
             const std::vector<std::string>& counters) {
  const Stats stats = run(config, [&] { root(state); });
  for (const std::string& name : counters) {
    state.counters[name] = {static_cast<double>(stats.counters.at(name)),
                            benchmark::Counter::kAvgIterations};
  }
  std::string label;
  for (const std::string& flag : stats.flags) label += (label.empty() ? "" : " ") + flag;
  state.SetLabel(label);
}

}  // namespace

OnRuntime::OnRuntime(const std::string& name, void (*root)(State&), const Options& options) {
  for (const int procs : options.procs) {
    for (const std::string& preset : options.presets) {
      const Config config{.policy = preset, .procs = procs, .settings = options.settings};
      std::string full_name = name;
      full_name.append("/").append(preset).append("/procs:").append(std::to_string(procs));
      auto* row =
          benchmark::RegisterBenchmark(full_name.c_str(), measure, config, root, options.counters);
      time_whole_process(row);
      if (options.operations > 0) row->Iterations(options.operations);
    }
  }
}

}  // namespace gmplab::micro
