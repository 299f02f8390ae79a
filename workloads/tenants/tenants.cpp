// Tenants that share a machine: two that serve requests, and one with batch work that never runs
// out. Each is a group of Gs with its own weight and priority.

#include <algorithm>
#include <array>
#include <gmplab/platform/stamp.hpp>
#include <gmplab/platform/thread.hpp>
#include <vector>

#include "open_loop/open_loop.hpp"
#include "tenants/classes.hpp"

namespace gmplab::workload {
namespace {

using traffic::ClassArrivals;
using traffic::RequestClass;

constexpr int batch_group = ClassArrivals::classes;
/// CPU time is booked in pieces of this length, so that a task that is under way as the measured
/// window opens or closes counts for its part.
constexpr Duration piece = std::chrono::microseconds(100);

/// What each group has computed in the measured window.
struct Computed {
  Computed& operator+=(const Computed& other) {
    for (std::size_t group = 0; group < by_group.size(); ++group)
      by_group[group] += other.by_group[group];
    return *this;
  }

  std::array<Duration, batch_group + 1> by_group{};
};

class Tenants : public OpenLoop {
 public:
  static std::vector<Parameter> parameters() {
    std::vector<Parameter> batch = traffic::Tenant::parameters(-1);
    batch.insert(
        batch.begin(),
        {Parameter::integer("gs_per_p", 1, 0, 1000, "Gs", "How many Gs do batch work, for each P"),
         Parameter::duration("task", "1ms", "1us", "10s",
                             "How long such a G computes before it yields"),
         Parameter::boolean("checkpoints", true,
                            "Whether it can be stopped meanwhile without force")});
    std::vector<Parameter> all = ClassArrivals::parameters();
    for (Parameter& parameter : with_prefix("batch", batch)) all.push_back(std::move(parameter));
    return OpenLoop::parameters(all);
  }

  explicit Tenants(const Setup& setup)
      : OpenLoop(setup, ClassArrivals(setup)),
        plan_(setup),
        procs_(setup.procs),
        batch_(setup.settings, "batch", batch_group),
        batch_gs_(setup.settings.count("batch.gs_per_p") * setup.procs),
        task_(setup.settings.duration("batch.task")),
        has_checkpoints_(setup.settings.boolean("batch.checkpoints")),
        drain_(setup.settings.duration("drain")),
        computed_(setup.procs) {}

  void prepare() override {
    OpenLoop::prepare();
    latencies_.assign(requests(), forever);
  }

  void run() override {
    OpenLoop::run();
    batch_running_.wait();
  }

  void report(Report& report) const override {
    OpenLoop::report(report);
    const Computed computed = computed_.sum();
    const auto report_share = [&](const traffic::Tenant& tenant) {
      const double all = static_cast<double>((plan_.end() - plan_.warmup()).count()) * procs_;
      report.metrics[tenant.name + "_cpu_share"] =
          computed.by_group.at(tenant.options.group).count() / all;
    };
    report_share(batch_);
    for (const RequestClass& each : plan_.all()) {
      report_share(each);
      if (each.rate > 0) report_latency(report, each);
    }
  }

 private:
  GoOptions options_for(const Request& request) const override {
    const RequestClass& its = plan_.class_of(request);
    GoOptions options = its.options;
    options.deadline = later(origin() + request.arrival, its.target);
    return options;
  }

  Duration handle(const Request& request) override {
    const int group = [&] {
      const platform::Unmetered books;
      return plan_.class_of(request).options.group;
    }();
    compute(group, request.service, origin(), [&](Duration time) { perform(time); });
    return request.service;
  }

  void on_finish(const Request& request, Duration latency) override {
    const platform::Unmetered books;
    latencies_[request.index] = latency;
  }

  /// The plan's time starts on a generator's thread, a few microseconds from `began`.
  void on_start() override {
    const Time began = Clock::now();
    batch_running_.add(batch_gs_);
    for (int number = 0; number < batch_gs_; ++number) {
      GoOptions options = batch_.options;
      options.p = number % procs_;  // A scheduler that never moves a G still gets some on every P.
      go(options, [this, began] {
        do_batch_work(began);
        batch_running_.done();
      });
    }
  }

  /// It goes on while the last requests finish, or they would have an easier time than the others.
  void do_batch_work(Time began) {
    const Atomic<std::uint32_t> never_set{0};
    const auto with_no_checkpoint = [&](Duration time) { platform::burn(time, never_set); };
    for (; !is_closed() && Clock::now() < began + plan_.end() + drain_; yield()) {
      has_checkpoints_ ? compute(batch_group, task_, began, work)
                       : compute(batch_group, task_, began, with_no_checkpoint);
    }
  }

  template <class Burn>
  void compute(int group, Duration time, Time origin, Burn burn) {
    for (Duration step{0}; time > Duration(0); time -= step) {
      step = std::min(time, piece);
      burn(step);
      const platform::Unmetered books;
      if (Window{plan_.warmup(), plan_.end()}.holds(platform::stamp() - origin)) {
        computed_.local().by_group[group] += step;
      }
    }
  }

  void report_latency(Report& report, const RequestClass& its) const {
    Histogram latency;
    std::int64_t missed = 0;
    for (ClassArrivals replay = plan_; const auto request = replay.next();) {
      if (request->arrival < plan_.warmup() || &plan_.class_of(*request) != &its) continue;
      const Duration took = latencies_[request->index];
      latency.add(took != forever ? took : closed_at() - request->arrival);
      missed += took > its.target ? 1 : 0;
    }
    report.result[its.name + "_requests"] = static_cast<std::int64_t>(latency.count());
    report.add_distribution(its.name + "_latency", latency);
    if (latency.count() == 0) return;
    report.metrics[its.name + "_missed_share"] = static_cast<double>(missed) / latency.count();
    report.flag_few_samples(latency);
  }

  // Aligned to keep these, which every request reads, off the lines that the generator writes.
  alignas(2 * platform::cache_line) const ClassArrivals plan_;
  int procs_;
  traffic::Tenant batch_;
  int batch_gs_;
  Duration task_;
  bool has_checkpoints_;
  Duration drain_;
  PerP<Computed> computed_;
  /// Each request's latency; `forever` until it has finished.
  std::vector<Duration> latencies_;
  WaitGroup batch_running_;
};

const Register<Tenants> registered(
    "tenants", "Short and long requests beside batch work: latency and CPU share for each",
    Tenants::parameters());

}  // namespace
}  // namespace gmplab::workload
