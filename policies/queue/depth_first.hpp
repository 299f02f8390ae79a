#pragma once

#include <gmplab/policy/deque.hpp>
#include <gmplab/policy/interval.hpp>
#include <gmplab/policy/queue.hpp>

namespace gmplab::policy {

/// A deque for each P, which runs its newest G while thieves take the oldest.
///
/// Plain last in, first out would starve an old G behind one G that yields, or two that wake each
/// other. So a G that steps aside goes to the global queue, and a woken one to the next slot, where
/// it shares its waker's time slice.
class DepthFirst : public QueuePolicy {
 public:
  static std::vector<Parameter> parameters() { return {global_interval_parameter()}; }

  explicit DepthFirst(const Setup& setup) : interval_(setup.settings.count("global_interval")) {}

  std::unique_ptr<LocalQueue> make_local(int /*p*/) override { return std::make_unique<Deque>(); }

  Place place(const View& view, G& g, Reason reason) override {
    if (wants_another_p(view, g)) return Place::inbox(g.wanted_p);
    if (reason == Reason::spawned) return Place::local();
    return reason == Reason::woken ? Place::next() : Place::shared();
  }

  int overdue(const View& /*view*/, std::uint64_t tick) override {
    return interval_.divides(tick) ? 0 : none;
  }

  std::vector<Waiver> waivers() const override { return {Waiver::behind_newer}; }

 private:
  Interval interval_;
};

}  // namespace gmplab::policy
