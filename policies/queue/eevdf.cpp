// Weighted fair shares between groups: earliest eligible virtual deadline first (Stoica and
// Abdel-Wahab, 1995), which Linux has used since 6.6. A group's virtual time is the CPU time that
// it has had, over its weight. Of the groups that are not ahead of the mean, the one goes next that
// would be the least far on after one more `request` of CPU time. Within a group, Gs take turns.
//
// Wins where one tenant would crowd out another: busy groups share the CPU by weight, however many
// Gs each has. Loses with short Gs, as all cross one lock; and a G still waits for some slice to
// end.
//
// Linux has a queue for each CPU and balances them, nests its groups, lets a task that wakes
// preempt, and keeps a sleeper's lag. Here there is one queue, and a group that comes back has a
// fixed credit.

#include <algorithm>
#include <gmplab/atomic.hpp>
#include <gmplab/policy/bases/one_queue.hpp>

namespace gmplab::policy {
namespace {

/// Virtual time is in nanoseconds of a group of this weight.
constexpr std::int64_t unit_weight = 1024;

struct Tenant {
  /// Any P adds to this. The queue's lock guards the rest.
  alignas(platform::cache_line) Atomic<std::int64_t> virtual_time{0};
  Fifo gs;
  int queued = 0;
  int weight = 1;
};

class FairQueue final : public SharedQueue {
 public:
  FairQueue(std::vector<Tenant>& tenants, Duration request, int procs)
      : tenants_(tenants), request_(request.count() * unit_weight), credit_(request_ * procs) {}

  void push(G& g) override {
    Tenant& tenant = tenants_[g.group];
    tenant.gs.push(g);
    tenant.weight = g.weight;
    if (tenant.queued++ > 0) return;
    waiting_.push_back(&tenant);
    // A group cannot save up the time that it did not want.
    const std::int64_t behind = mean_ - credit_ / tenant.weight - tenant.virtual_time.load();
    if (behind > 0) tenant.virtual_time.fetch_add(behind);
  }

  G& pop() override {
    double sum = 0, weights = 0;
    for (const Tenant* tenant : waiting_) {
      sum += static_cast<double>(tenant->virtual_time.load()) * tenant->weight;
      weights += tenant->weight;
    }
    const auto mean = static_cast<std::int64_t>(sum / weights);
    mean_ = std::max(mean_, mean);
    const auto next = std::ranges::min_element(waiting_, {}, [&](const Tenant* tenant) {
      const std::int64_t time = tenant->virtual_time.load();
      return std::pair(/*is_ahead=*/time > mean, time + request_ / tenant->weight);
    });
    Tenant& tenant = **next;
    if (--tenant.queued == 0) waiting_.erase(next);
    return tenant.gs.pop();
  }

 private:
  std::vector<Tenant>& tenants_;
  std::vector<Tenant*> waiting_;
  std::int64_t request_, credit_, mean_ = 0;
};

class Eevdf final : public OneQueue {
 public:
  explicit Eevdf(const Setup& setup)
      : request_(setup.settings.duration("request")), had_run_(setup.procs) {}

  std::unique_ptr<SharedQueue> make_shared(int /*queue*/) override {
    return std::make_unique<FairQueue>(tenants_, request_, had_run_.size());
  }
  bool runs_polled(const View& /*view*/, const G& /*g*/) override { return false; }

  bool measures_run_time() const override { return true; }
  void on_run(const View& view, G& g) override { had_run_[view.p()] = g.time_run; }
  void on_stop(const View& view, G& g, Stop /*why*/) override { on_exit(view, g); }
  void on_exit(const View& view, G& g) override {
    const Duration ran = g.time_run - had_run_[view.p()];
    tenants_[g.group].virtual_time.fetch_add(ran.count() * unit_weight / g.weight);
  }

 private:
  Duration request_;
  /// How long each P's G had run before this turn.
  PerP<Duration> had_run_;
  std::vector<Tenant> tenants_{max_groups};
};

const Register<Eevdf> registered(
    "eevdf", "one shared queue; groups of Gs share the CPU by their weights",
    {Parameter::duration("request", "1ms", "1us", "1s",
                         "the CPU time that a group asks for at once")});

}  // namespace
}  // namespace gmplab::policy
