// Go's queues, but that the global one has no lock: it is Dmitry Vyukov's bounded queue for many
// producers and consumers, a ring in which each cell says whose turn it is. Gs that do not fit wait
// in a list behind it, under a spin lock.
//
// Wins where many threads push and pop single Gs at once, as when Gs yield on many Ps. Loses on
// batches, which take an atomic update for each G where Go's queue takes one lock for all.

#include <algorithm>
#include <gmplab/atomic.hpp>
#include <gmplab/platform/thread.hpp>
#include <gmplab/policy/bases/local_queues.hpp>
#include <gmplab/solo_atomic.hpp>
#include <mutex>

namespace gmplab::policy {
namespace {

struct SpinLock {
  void lock() {
    while (is_held.exchange(true, std::memory_order_acquire)) platform::yield_thread();
  }
  void unlock() { is_held.store(false, std::memory_order_release); }

  Atomic<bool> is_held{false};
};

class TurnRing final : public ConcurrentQueue {
 public:
  explicit TurnRing(int capacity) : cells_(capacity) {
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i].turn.store(i);
  }

  void push(G& g) override {
    // While the list has Gs, newer ones must not overtake them through the ring.
    std::uint64_t position = 0;
    if (Cell* cell = listed_.load() == 0 ? claim(tail_, 0, position) : nullptr) {
      cell->g = &g;
      return cell->turn.store(position + 1, std::memory_order_release);
    }
    const std::lock_guard held(list_lock_);
    list_.push(g);
    listed_.fetch_add(1);
  }

  G* try_pop() override {
    std::uint64_t position = 0;
    if (Cell* cell = claim(head_, 1, position)) {
      G* const g = cell->g;
      cell->turn.store(position + cells_.size(), std::memory_order_release);
      return g;
    }
    if (listed_.load() == 0) return nullptr;
    const std::lock_guard held(list_lock_);
    if (listed_.load() == 0) return nullptr;
    listed_.fetch_sub(1);
    return &list_.pop();
  }

  int size() const override {
    const std::uint64_t head = head_.load();  // First, so that the size errs upwards.
    return static_cast<int>(tail_.load() - head) + listed_.load();
  }

 private:
  struct Cell {
    /// Its position while it waits for a producer, and one more while it waits for a consumer.
    Atomic<std::uint64_t> turn;
    G* g = nullptr;
  };

  /// Moves `end` past its cell and returns that, unless the cell's turn has not come.
  Cell* claim(SoloAtomic<std::uint64_t>& end, std::uint64_t lead, std::uint64_t& position) {
    // Without the pauses, many threads would do little but take the line from each other.
    constexpr int most_pauses = 1024;
    for (int pauses = 8;; pauses = std::min(2 * pauses, most_pauses)) {
      position = end.load();
      Cell& cell = cells_[position % cells_.size()];
      if (cell.turn.load(std::memory_order_acquire) < position + lead) return nullptr;
      if (end.compare_exchange_strong(position, position + 1)) return &cell;
      platform::pause(pauses);
    }
  }

  std::vector<Cell> cells_;
  Atomic<int> listed_{0};
  alignas(platform::cache_line) SoloAtomic<std::uint64_t> head_{0};
  alignas(platform::cache_line) SoloAtomic<std::uint64_t> tail_{0};
  alignas(platform::cache_line) SpinLock list_lock_;
  Fifo list_;
};

class LockFree final : public LocalQueues {
 public:
  explicit LockFree(const Setup& setup)
      : LocalQueues(setup), cells_(setup.settings.count("cells")) {}

  Layout layout() const override {
    Layout layout = LocalQueues::layout();
    layout.lock_covers_idle_lists = false;
    return layout;
  }
  std::unique_ptr<SharedQueue> make_shared(int /*queue*/) override {
    return std::make_unique<TurnRing>(cells_);
  }

 private:
  int cells_;
};

const Register<LockFree> registered("lock-free",
                                    "Go's queues, with a global queue that takes no lock",
                                    {Parameter::integer("cells", 16'384, 2, 1 << 24, "Gs",
                                                        "how many fit in the global ring")});

}  // namespace
}  // namespace gmplab::policy
