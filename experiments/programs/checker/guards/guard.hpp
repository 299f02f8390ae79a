#pragma once

// A guard stands between the core and a policy or a container. It passes every call on, and ends
// the trial at the first answer that breaks a rule of the interface.

#include <fmt/format.h>

#include <gmplab/policy.hpp>
#include <memory>
#include <utility>

#include "checker/evidence/ledger.hpp"
#include "checker/guards/actions.hpp"
#include "checker/guards/hook_call.hpp"

namespace gmplab::check {

/// Puts a guard around every registered policy.
void guard_policies();
// Its parts for the two kinds that have a file of their own.
void guard_if_queue_policy(policy::Entry& entry);
void guard_if_steal_policy(policy::Entry& entry);

std::unique_ptr<policy::LocalQueue> guarded(std::unique_ptr<policy::LocalQueue> queue,
                                            const PolicyName& owner, int p);
std::unique_ptr<policy::SharedQueue> guarded(std::unique_ptr<policy::SharedQueue> queue,
                                             const PolicyName& owner, int index);

/// Guards the hooks that every kind of policy has. `Base` is the interface of one kind.
template <class Base>
class Guard : public Base {
 public:
  Guard(std::unique_ptr<policy::Policy> inner, PolicyName owner, const policy::Setup& setup)
      : procs_(setup.procs), owner_(std::move(owner)), inner_(static_cast<Base*>(inner.release())) {
    for (const policy::Waiver waiver : Guard::waivers())
      ledger().declared[waiver].push_back(owner_.name);
    // With no CPU to spare, a dispatcher keeps a P idle.
    if (Guard::tick_plan().on_dispatcher && std::ssize(setup.topology.cpus()) <= procs_) {
      ledger().declared[policy::Waiver::beside_idle_p].push_back(owner_.name);
    }
  }
  ~Guard() override {
    const HookCall hook(owner_, "destructor");
    inner_.reset();
  }

  void on_run(const policy::View& view, policy::G& g) override {
    ledger().waiting.erase(g.id);
    note_turn_begins(view.p());
    call("on_run", &Base::on_run, view, g);
  }
  void on_stop(const policy::View& view, policy::G& g, policy::Stop why) override {
    if (Base::kind == policy::Kind::queue) note_turn_ends(view.p(), why == policy::Stop::preempted);
    call("on_stop", &Base::on_stop, view, g, why);
  }
  void on_exit(const policy::View& view, policy::G& g) override {
    if (Base::kind == policy::Kind::queue) note_turn_ends(view.p(), /*is_preempted=*/false);
    call("on_exit", &Base::on_exit, view, g);
  }
  void on_out_of_work(const policy::View& view) override {
    call("on_out_of_work", &Base::on_out_of_work, view);
  }
  policy::TickPlan tick_plan() const override { return call("tick_plan", &Base::tick_plan); }
  void on_tick(const policy::View& view, policy::Actions& actions) override {
    ActionsGuard guarded_actions(actions, view, owner_, procs_);
    call("on_tick", &Base::on_tick, view, guarded_actions);
  }
  bool measures_waits() const override { return call("measures_waits", &Base::measures_waits); }
  bool watches_running_gs() const override {
    return call("watches_running_gs", &Base::watches_running_gs);
  }
  bool measures_run_time() const override {
    return call("measures_run_time", &Base::measures_run_time);
  }
  bool needs_sysmon() const override { return call("needs_sysmon", &Base::needs_sysmon); }
  std::vector<policy::Waiver> waivers() const override { return call("waivers", &Base::waivers); }
  void report(std::map<std::string, std::uint64_t>& counters) const override {
    call("report", &Base::report, counters);
  }

 protected:
  template <class Member, class... Arguments>
  auto call(const char* hook, Member member, Arguments&&... arguments) const {
    return HookCall(owner_, hook)([&] { return (*inner_.*member)(arguments...); });
  }

  [[noreturn]] void reject(const char* hook, const std::string& deed) const {
    HookCall(owner_, hook).blame(Ending::bad_answer, deed);
  }

  /// Returns `index`, if it is that of one of `count` things.
  int existing(const char* hook, const char* thing, int index, int count) const {
    if (index >= 0 && index < count) return index;
    reject(hook, fmt::format("named {0} {1}, which does not exist: the last is {0} {2}", thing,
                             index, count - 1));
  }

  int procs_;
  PolicyName owner_;

 private:
  std::unique_ptr<Base> inner_;
};

/// Makes the policy be built inside a `Guarded`, if it is of the kind which that guards.
template <class Guarded>
void guard_with(policy::Entry& entry) {
  if (entry.kind != Guarded::kind) return;
  const PolicyName owner{entry.kind, fmt::format("{}={}", name_of(entry.kind), entry.name)};
  entry.make = [owner, make = entry.make](const policy::Setup& setup) {
    std::unique_ptr<policy::Policy> inner =
        HookCall(owner, "constructor")([&] { return make(setup); });
    return std::make_unique<Guarded>(std::move(inner), owner, setup);
  };
}

}  // namespace gmplab::check
