// This host, as a machine to run on.

#include "platform/native/machine.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdlib>
#include <gmplab/errors.hpp>
#include <gmplab/platform/thread.hpp>
#include <optional>

#include "platform/linux/host_facts.hpp"
#include "platform/linux/signal_stack.hpp"
#include "platform/native/timer_slack.hpp"
#include "platform/topology/load.hpp"
#include "platform/topology/spare_cpus.hpp"

namespace gmplab::platform {
namespace {

/// The running machine's topology. It changes only while the program has no other thread.
const Topology* running = nullptr;

/// Prepares the caller's thread to run the program, and afterwards restores its former state.
class BorrowedThread {
 public:
  BorrowedThread(const Topology& topology, Duration slack) {
    running = &topology;
    set_timer_slack(slack);
  }
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  ~BorrowedThread() {
    running = nullptr;
    set_thread_word(word_);
    set_timer_slack(slack_);
    platform::bind(cpus_);
  }

 private:
  CpuSet cpus_ = binding();
  void* word_ = thread_word();
  Duration slack_ = timer_slack();
  SignalStack signal_stack_;
  SignalStack::Use use_{signal_stack_};
};

rusage process_usage() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage;
}

class Host final : public Machine {
 public:
  explicit Host(CpuCgroups cgroups) : cgroups_(std::move(cgroups)) {}

  std::string name() const override { return "native"; }
  std::string description() const override { return "This host's real CPUs and kernel"; }
  bool simulated() const override { return false; }

  std::vector<Parameter> parameters() const override {
    return {Parameter::duration("machine.timer_slack", "0s", "0s", "1s",
                                "How late the kernel may end a sleep; 0s keeps the process's own")};
  }

  const Topology& topology() const override { return topology_; }

  std::optional<double> quota(const Settings& /*settings*/) const override { return quota_; }

  int requested_procs() const override {
    const char* text = std::getenv("GOMAXPROCS");  // NOLINT(concurrency-mt-unsafe)
    if (text == nullptr || *text == '\0') return 0;
    const Parameter variable = Parameter::integer("GOMAXPROCS", 1, 1, max_procs, "Ps", "");
    return Settings({variable}, {{variable.key, text}}).count(variable.key);
  }

  CpuSet reserve_outside(CpuSet& cpus, int procs, bool may_shrink,
                         std::optional<double> quota) override {
    return take_spare_cpus(topology_, cpus, procs, may_shrink, quota);
  }

  void execute(const Settings& settings, std::uint64_t /*seed*/, const Program& program) override {
    const Duration wanted_slack = settings.duration("machine.timer_slack");
    const BorrowedThread thread(topology_,
                                wanted_slack == Duration(0) ? timer_slack() : wanted_slack);
    slack_ = timer_slack();
    const std::uint64_t throttled_before = cgroups_.throttled_periods();
    const rusage before = process_usage();

    program.main();

    const rusage after = process_usage();
    throttled_ = cgroups_.throttled_periods() > throttled_before;
    counters_ = {
        {"context_switches_voluntary", after.ru_nvcsw - before.ru_nvcsw},
        {"context_switches_involuntary", after.ru_nivcsw - before.ru_nivcsw},
        {"page_faults", after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt}};
  }

  std::map<std::string, std::string> facts() const override {
    std::map<std::string, std::string> facts = host_facts(topology_.cpu_set());
    facts["timer_slack"] = to_string(slack_);
    facts["cpu_quota"] = quota_ ? to_string(*quota_) : "none";
    return facts;
  }

  std::map<std::string, std::uint64_t> counters() const override { return counters_; }

  std::vector<std::string> flags() const override {
    if (throttled_) return {"throttled"};
    return {};
  }

 private:
  Topology topology_ = load_host();
  CpuCgroups cgroups_;
  std::optional<double> quota_ = cgroups_.quota();

  Duration slack_ = timer_slack();
  bool throttled_ = false;
  std::map<std::string, std::uint64_t> counters_;
};

}  // namespace

const Topology& running_topology() { return *running; }

std::unique_ptr<Machine> open_host(CpuCgroups cgroups) {
  return std::make_unique<Host>(std::move(cgroups));
}

std::unique_ptr<Machine> Machine::open(const std::string& name) {
  if (name.empty() || name == "native") return open_host(CpuCgroups());
  throw BadInput(fmt::format(
      "unknown machine '{}': a program linked with gmplab::gmplab runs only on 'native'; link "
      "gmplab::sim for simulated machines",
      name));
}

std::vector<std::string> Machine::built_in() { return {"native"}; }

}  // namespace gmplab::platform
