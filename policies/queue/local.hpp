#pragma once

#include <algorithm>
#include <gmplab/policy/queue.hpp>

namespace gmplab::policy {

/// Go's queues: for each P a next slot and a ring, and one global queue behind them.
class LocalQueues : public QueuePolicy {
 public:
  static std::vector<Parameter> parameters() {
    return {
        Parameter::integer("ring", 256, 2, 1 << 16, "Gs", "the capacity of a P's local queue"),
        Parameter::boolean("next_slot", true, "whether a spawned or woken G runs next"),
        Parameter::integer("global_interval", 61, 1, 1'000'000'000, "time slices",
                           "how often a P serves the shared queue before its own"),
        Parameter::integer("batch", 128, 1, 1 << 15, "Gs",
                           "the most that a P takes from a shared queue; at most half the ring"),
    };
  }

  explicit LocalQueues(const Setup& setup)
      : ring_(setup.settings.count("ring")),
        next_slot_(setup.settings.boolean("next_slot")),
        interval_(setup.settings.count("global_interval")),
        batch_(std::min(setup.settings.count("batch"), ring_ / 2)),
        procs_(setup.procs) {}

  std::unique_ptr<LocalQueue> make_local(int /*p*/) override {
    return std::make_unique<Ring>(ring_);
  }

  Place place(const View& view, G& g, Reason reason) override {
    if (wants_another_p(view, g)) return Place::inbox(g.wanted_p);
    return reason == Reason::spawned || reason == Reason::woken ? nearby() : Place::shared();
  }

  int overdue(const View& /*view*/, std::uint64_t tick) override {
    return tick % interval_ == 0 ? 0 : none;
  }

  int batch(const View& /*view*/, int queued) override { return share(queued, procs_); }

 protected:
  static bool wants_another_p(const View& view, const G& g) {
    return g.wanted_p != none && g.last_p == none && g.wanted_p != view.p();
  }
  Place nearby() const { return next_slot_ ? Place::next() : Place::local(); }
  int share(int queued, int takers) const { return std::min(queued / takers + 1, batch_); }
  std::uint64_t interval() const { return interval_; }

 private:
  int ring_;
  bool next_slot_;
  std::uint64_t interval_;
  int batch_;
  int procs_;
};

}  // namespace gmplab::policy
