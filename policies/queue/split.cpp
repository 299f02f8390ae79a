// Depth first, on a deque that is split in two, after BWoS (Wang et al., OSDI 2023). The newest Gs
// are the owner's alone, which it pushes and pops with no atomic update and no barrier. It grants
// them to thieves, and takes them back, a block at a time.
//
// Wins over `lifo` with many tiny Gs on several Ps, where the barrier of each pop shows. Loses when
// a G computes for long above private Gs, since idle Ps cannot have those.
//
// BWoS gives each block its own counters, so that thieves hardly share a cache line with the owner.
// Here one word has the split, as in Lace (van Dijk and van de Pol, 2014). And as there, a push
// grants at once if thieves have nothing left, or a shallow tree would never spread.

#include <algorithm>
#include <gmplab/atomic.hpp>
#include <gmplab/solo_atomic.hpp>

#include "depth_first.hpp"

namespace gmplab::policy {
namespace {

/// Positions count modulo twice this, so that full differs from empty.
constexpr unsigned capacity = 4096;
constexpr unsigned distance(unsigned from, unsigned to) { return (to - from) % (2 * capacity); }

class SplitDeque final : public LocalQueue {
 public:
  explicit SplitDeque(unsigned block) : block_(block) {}

  int push(std::span<G* const> gs) override {
    return std::ranges::find_if_not(gs, [this](G* g) { return push_one(*g); }) - gs.begin();
  }

  bool push_one(G& g) override {
    Granted seen = granted_.load(std::memory_order_acquire);
    const unsigned tail = tail_.peek();
    if (distance(seen.head, tail) == capacity) return false;
    slots_[tail % capacity].store(&g, std::memory_order_relaxed);
    tail_.store(tail + 1, std::memory_order_release);
    if (seen.size() == 0 || distance(split_, tail) >= block_) {
      while (!move_split(seen, tail + 1)) continue;
    }
    return true;
  }

  G* pop() override {
    const unsigned tail = tail_.peek();
    for (Granted seen{}; split_ == tail;) {
      seen = granted_.load(std::memory_order_acquire);
      if (seen.size() == 0) return nullptr;
      move_split(seen, split_ - std::min(block_, (seen.size() + 1) / 2));
    }
    tail_.store(tail - 1, std::memory_order_release);
    return slots_[(tail - 1) % capacity].peek();
  }

  int steal(std::span<G*> into) override {
    Granted seen = granted_.load(std::memory_order_acquire);
    const unsigned count = std::min<unsigned>(seen.size(), into.size());
    // The owner may be reusing these slots already, but then the word has changed.
    for (unsigned i = 0; i < count; ++i) {
      into[i] = slots_[(seen.head + i) % capacity].load(std::memory_order_relaxed);
    }
    const Granted rest{static_cast<Position>(seen.head + count), seen.split, seen.version};
    return granted_.compare_exchange_strong(seen, rest) ? static_cast<int>(count) : 0;
  }

  int stealable() const override { return static_cast<int>(granted_.load().size()); }
  int size() const override {
    const unsigned head = granted_.load().head;  // First, so that the size errs upwards.
    return static_cast<int>(std::min(distance(head, tail_.load()), capacity));
  }

 private:
  using Position = std::uint16_t;
  /// What thieves may take. The version rises with each move of the split.
  struct alignas(8) Granted {
    unsigned size() const { return distance(head, split); }
    bool operator==(const Granted&) const = default;
    Position head, split;
    std::uint32_t version;
  };

  bool move_split(Granted& seen, unsigned to) {
    const Granted moved{seen.head, static_cast<Position>(to), seen.version + 1};
    if (!granted_.compare_exchange_strong(seen, moved)) return false;
    split_ = to;
    return true;
  }

  alignas(platform::cache_line) SoloAtomic<Granted> granted_{Granted{}};
  alignas(platform::cache_line) Atomic<unsigned> tail_{0};
  unsigned split_ = 0, block_;
  std::array<Atomic<G*>, capacity> slots_;
};

class Split final : public DepthFirst {
 public:
  explicit Split(const Setup& setup) : DepthFirst(setup), block_(setup.settings.count("block")) {}

  std::unique_ptr<LocalQueue> make_local(int /*p*/) override {
    return std::make_unique<SplitDeque>(block_);
  }
  std::vector<Waiver> waivers() const override {
    return {Waiver::behind_newer, Waiver::beside_idle_p};
  }

 private:
  int block_;
};

const Register<Split> registered(
    "split", "depth first, on a deque whose newest Gs are the owner's alone",
    {Parameter::integer("block", 8, 1, 1024, "Gs",
                        "how many are granted or taken back at a time")});

}  // namespace
}  // namespace gmplab::policy
