#include "checker/meddler.hpp"

#include <gmplab/policy.hpp>

#include "checker/evidence/ledger.hpp"

namespace gmplab::check {
namespace {

using namespace policy;

class Meddler final : public PlacementPolicy {
 public:
  Meddler(std::unique_ptr<Policy> inner, Random random)
      : inner_(std::move(inner)), random_(random) {
    plan_ = {.period = std::chrono::microseconds(1 << random_.below(8)),
             .on_dispatcher = random_.below(2) == 0};
    ledger().declared[Waiver::beside_idle_p].emplace_back("the meddler");
  }

  std::vector<CpuSet> place(const Topology& topology, const CpuSet& cpus, int procs) override {
    return static_cast<PlacementPolicy&>(*inner_).place(topology, cpus, procs);
  }

  TickPlan tick_plan() const override { return plan_; }

  void on_tick(const View& view, Actions& actions) override {
    const int p = random_.below(view.procs());
    switch (random_.below(5)) {
      case 0:
        return actions.stop_g(p);
      case 1:
        actions.park(p);
        return;
      case 2:
        actions.grant(p);
        return;
      case 3:
        return put_anywhere(view, actions, actions.take_from_p(p));
      default:
        return put_anywhere(view, actions, actions.take_from_shared(any_queue()));
    }
  }

 private:
  int any_queue() { return random_.below(ledger().shared_queues); }

  /// Now and then it leaves the G for the core to place.
  void put_anywhere(const View& view, Actions& actions, G* g) {
    if (g == nullptr || random_.below(4) == 0) return;
    const bool to_p = random_.below(2) == 0;
    actions.put(*g, to_p ? Place::inbox(random_.below(view.procs())) : Place::shared(any_queue()));
  }

  std::unique_ptr<Policy> inner_;
  Random random_;
  TickPlan plan_;
};

}  // namespace

void add_meddler(Random random) {
  revise([&](Entry& entry) {
    if (entry.kind != Kind::placement) return;
    entry.listens = false;
    entry.make = [random, make = entry.make](const Setup& setup) {
      return std::make_unique<Meddler>(make(setup), random);
    };
  });
}

}  // namespace gmplab::check
