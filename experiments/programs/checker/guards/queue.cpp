// Checks a queue policy's answers, and tells the ledger of each G that it places.

#include "checker/guards/guard.hpp"

namespace gmplab::check {
namespace {

using namespace policy;

class QueueGuard final : public Guard<QueuePolicy> {
 public:
  using Guard::Guard;

  Layout layout() const override {
    layout_ = call("layout", &QueuePolicy::layout);
    ledger().shared_queues = layout_.shared_queues;
    return layout_;
  }
  Reach reach(int p, int queue) const override {
    return call("reach", &QueuePolicy::reach, p, queue);
  }
  std::unique_ptr<LocalQueue> make_local(int p) override {
    return guard_made("make_local", &QueuePolicy::make_local, p);
  }
  std::unique_ptr<SharedQueue> make_shared(int queue) override {
    return guard_made("make_shared", &QueuePolicy::make_shared, queue);
  }

  Place place(const View& view, G& g, Reason reason) override {
    HookCall::note_start();
    ledger().waiting[g.id] = {.since = ledger().placements++};
    const Place place = call("place", &QueuePolicy::place, view, g, reason);
    if (place.kind != Place::Kind::shared && place.kind != Place::Kind::woken_m) {
      ledger().last_local_placement = ledger().placements;
    }
    if (place.kind == Place::Kind::shared) existing_queue("place", place.index);
    if (place.kind == Place::Kind::inbox) existing("place", "P", place.index, procs_);
    if (place.kind == Place::Kind::woken_m && !layout_.lock_covers_idle_lists) {
      reject("place", "returned woken_m, which needs a layout with lock_covers_idle_lists");
    }
    if (place.p_to_stop != none) {
      existing("place", "P", place.p_to_stop, procs_);
      note_stop_request(owner_, "place");
    }
    return place;
  }
  bool runs_polled(const View& view, const G& g) override {
    return call("runs_polled", &QueuePolicy::runs_polled, view, g);
  }
  int overflow_queue(const View& view) override {
    return existing_queue("overflow_queue",
                          call("overflow_queue", &QueuePolicy::overflow_queue, view));
  }
  int overdue(const View& view, std::uint64_t tick) override {
    const int queue = call("overdue", &QueuePolicy::overdue, view, tick);
    return queue == none ? none : existing_queue("overdue", queue);
  }
  std::span<const Place> sources(const View& view) override {
    const std::span<const Place> places = call("sources", &QueuePolicy::sources, view);
    for (const Place place : places) {
      if (place.kind == Place::Kind::shared) {
        existing_queue("sources", place.index);
      } else if (place.kind != Place::Kind::next && place.kind != Place::Kind::local) {
        reject("sources", "named a place that is not `next`, `local` or `shared`");
      }
    }
    return places;
  }
  int batch(const View& view, int queued) override {
    const int count = call("batch", &QueuePolicy::batch, view, queued);
    if (count < 1) reject("batch", fmt::format("returned {}; it must be at least 1", count));
    return count;
  }
  Duration hold_back(const View& view, int queue) override {
    return call("hold_back", &QueuePolicy::hold_back, view, queue);
  }

 private:
  int existing_queue(const char* hook, int index) const {
    return existing(hook, "shared queue", index, layout_.shared_queues);
  }

  template <class Queue>
  std::unique_ptr<Queue> guard_made(const char* hook,
                                    std::unique_ptr<Queue> (QueuePolicy::*make)(int), int index) {
    std::unique_ptr<Queue> queue = call(hook, make, index);
    if (queue == nullptr) reject(hook, "returned null");
    return guarded(std::move(queue), owner_, index);
  }

  mutable Layout layout_;
};

}  // namespace

void guard_if_queue_policy(Entry& entry) {
  guard_with<QueueGuard>(entry);
  entry.listens |= entry.kind == Kind::queue;  // The ledger has to hear of each G that runs.
}

}  // namespace gmplab::check
