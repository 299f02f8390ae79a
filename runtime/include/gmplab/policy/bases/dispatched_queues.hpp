#pragma once

#include <gmplab/atomic.hpp>
#include <gmplab/policy/actions.hpp>
#include <gmplab/policy/queue.hpp>

namespace gmplab::policy {

/// Shared queues that the Ps leave to a dispatcher, whose `on_tick` sends each G to a P's inbox.
///
/// So that no G is ever stranded, a P that has had nothing to do for `patience` while Gs waited
/// takes one itself.
class DispatchedQueues : public QueuePolicy {
 public:
  static std::vector<Parameter> parameters() {
    return {Parameter::duration("period", "200ns", "10ns", "1s",
                                "how often the dispatcher looks for free Ps"),
            Parameter::duration("patience", "10ms", "1us", "10s",
                                "how long a free P leaves waiting Gs to the dispatcher")};
  }

  explicit DispatchedQueues(const Setup& setup, int queues = 1)
      : sent_(setup.procs),
        queues_(queues),
        period_(setup.settings.duration("period")),
        patience_(setup.settings.duration("patience")) {}

  Layout layout() const override {
    return {.shared_queues = queues_, .lock_covers_idle_lists = false};
  }
  TickPlan tick_plan() const override { return {.period = period_, .on_dispatcher = true}; }

  Place place(const View& /*view*/, G& /*g*/, Reason /*reason*/) override {
    return Place::shared();
  }
  bool runs_polled(const View& /*view*/, const G& /*g*/) override { return false; }

  std::span<const Place> sources(const View& /*view*/) override {
    static constexpr std::array own = {Place::next(), Place::local()};
    return own;
  }
  Duration hold_back(const View& /*view*/, int /*queue*/) override { return patience_; }

  /// A derived class that overrides this must call it.
  void on_run(const View& view, G& /*g*/) override {
    sent_[view.p()].awaited_until.store(Time(), std::memory_order_release);
  }

 protected:
  /// Whether the P is in service, and has no G and none on its way.
  bool is_free(const View& view, int p) const {
    const Time awaited_until = sent_[p].awaited_until.load(std::memory_order_acquire);
    if (view.backlog(p) > 0 || view.is_parked(p)) return false;
    return awaited_until == Time() || view.now() >= awaited_until;
  }

  /// Sends the queue's first G to the P, if it has one.
  void send(const View& view, Actions& actions, int queue, int p) {
    G* g = actions.take_from_shared(queue);
    if (g == nullptr) return;
    sent_[p].awaited_until.store(view.now() + longest_start, std::memory_order_relaxed);
    actions.put(*g, Place::inbox(p));
  }

 private:
  /// Between its inbox and its first instruction, a G is in no backlog. If it has not started after
  /// this long, a thief has taken it.
  static constexpr Duration longest_start = std::chrono::microseconds(100);

  struct alignas(platform::cache_line) Sent {
    Atomic<Time> awaited_until{Time()};
  };

  std::vector<Sent> sent_;
  int queues_;
  Duration period_;
  Duration patience_;
};

}  // namespace gmplab::policy
