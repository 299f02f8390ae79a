#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "scheduler/state/idle_lock.hpp"
#include "scheduler/state/m.hpp"

namespace gmplab::core {

/// The Ps and Ms that have nothing to do. The last to go idle is taken first, since its caches are
/// the warmest.
class alignas(platform::cache_line) IdleLists {
 public:
  void add(P& p, const HeldIdleLock& /*held*/) {
    ps_.push_back(&p);
    p.state.store(P::State::idle);
    empty_ps_.set(p.id);
    for (Group* group : p.groups) group->idle.fetch_add(1);
  }

  void add(M& m, const HeldIdleLock& /*held*/) { ms_.push_back(&m); }

  /// The latest idle P for which `wanted` is true, or null.
  template <class Wanted>
  P* take_p(Wanted wanted, const HeldIdleLock& /*held*/) {
    const auto found = std::find_if(ps_.rbegin(), ps_.rend(), wanted);
    if (found == ps_.rend()) return nullptr;
    P& p = **found;
    ps_.erase(std::next(found).base());
    p.state.store(P::State::searching);
    empty_ps_.clear(p.id);
    for (Group* group : p.groups) group->idle.fetch_sub(1);
    return &p;
  }

  /// The latest idle M whose thread is already on the CPUs of `p`; else the latest that is on no
  /// other P's; else the latest; else null.
  M* take_m_for(const P& p, const HeldIdleLock& /*held*/) {
    if (ms_.empty()) return nullptr;
    const auto latest_with = [&](int binding) {
      return std::find_if(ms_.rbegin(), ms_.rend(),
                          [&](const M* m) { return m->binding == binding; });
    };
    auto found = latest_with(p.binding);
    if (found == ms_.rend()) found = latest_with(M::unpinned);
    if (found == ms_.rend()) found = ms_.rbegin();
    M* m = *found;
    ms_.erase(std::next(found).base());
    return m;
  }

  std::vector<M*> take_all_ms(const HeldIdleLock& /*held*/) { return std::exchange(ms_, {}); }

  /// If the M that last held `p` is idle, it will be the next to be taken.
  void prefer_former_m(const P& p, const HeldIdleLock& /*held*/) {
    const auto former =
        std::find_if(ms_.rbegin(), ms_.rend(), [&](const M* m) { return m->last_p == &p; });
    if (former != ms_.rend()) std::rotate(ms_.rbegin(), former, std::next(former));
  }

  /// Nothing wakes a parked P, so it is in no group's count of idle Ps.
  void add_parked(P& p, const HeldIdleLock& /*held*/) {
    p.state.store(P::State::parked);
    empty_ps_.set(p.id);
    parked_ps_.set(p.id);
    parked_.fetch_add(1);
  }
  /// False if the P is not parked.
  bool take_parked(P& p, const HeldIdleLock& /*held*/) {
    if (!parked_ps_.has(p.id)) return false;
    p.state.store(P::State::searching);
    empty_ps_.clear(p.id);
    parked_ps_.clear(p.id);
    parked_.fetch_sub(1);
    return true;
  }
  // Any thread may call these two.
  int parked() const { return parked_.load(); }
  template <class Visit>
  void for_each_parked(int most_procs, Visit visit) const {
    parked_ps_.for_each(most_procs, visit);
  }

  /// The numbers of the idle Ps in `members`, latest last. It is valid until the next call.
  std::span<const int> numbers_of_ps(const PSet& members, const HeldIdleLock& /*held*/) {
    numbers_.clear();
    for (const P* p : ps_) {
      if (members[p->id]) numbers_.push_back(p->id);
    }
    return numbers_;
  }

  std::span<P* const> ps(const Unchanging& /*proof*/) const { return ps_; }
  std::span<M* const> ms(const Unchanging& /*proof*/) const { return ms_; }

  /// The Ps that are idle, parked or retired, and so have nothing to steal. Any thread may ask.
  PMask::Snapshot empty_ps(int most_procs) const { return empty_ps_.snapshot(most_procs); }
  void note_retired(const P& p) { empty_ps_.set(p.id); }
  void note_back_from_retirement(const P& p) { empty_ps_.clear(p.id); }

 private:
  std::vector<P*> ps_;
  std::vector<M*> ms_;
  std::vector<int> numbers_;
  PMask empty_ps_;
  PMask parked_ps_;
  platform::Atomic<int> parked_{0};
};

}  // namespace gmplab::core
