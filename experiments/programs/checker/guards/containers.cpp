// A container must give back each G that it has taken, once.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "checker/guards/guard.hpp"

namespace gmplab::check {
namespace {

using policy::G;

/// The Gs that a container should hold. What it returns is looked up here, and never dereferenced.
class Holdings {
 public:
  explicit Holdings(Holder holder) : holder_(std::move(holder)) {}

  const std::string& name() const { return holder_.name; }
  int size() const { return size_; }

  void admit(std::span<G* const> gs) {
    for (const G* g : gs) {
      seen_[g] = {.id = g->id, .arrival = ++arrivals_, .held = true};
      set_holder(g->id, &holder_);
      ++size_;
    }
  }

  void release(const G* g, const HookCall& hook, std::string_view verb = "returned") {
    const auto found = seen_.find(g);
    if (found == seen_.end() || !found->second.held) {
      const bool known = found != seen_.end();
      const std::string what = known ? fmt::format("G {}, which had already left", found->second.id)
                                     : "something that is not one of the Gs in";
      const std::string owed = size_ > 0 ? fmt::format("; G {} has not come out", oldest()) : "";
      hook.blame(known       ? Ending::repeated_g
                 : size_ > 0 ? Ending::lost_g
                             : Ending::bad_answer,
                 fmt::format("{} {} {}{}", verb, what, name(), owed));
    }
    found->second.held = false;
    set_holder(found->second.id, nullptr);
    --size_;
  }

  /// The id of the G that has been here longest. There must be one.
  std::uint64_t oldest() const {
    const auto rank = [](const auto& g) { return std::pair(!g.second.held, g.second.arrival); };
    return std::ranges::min_element(seen_, {}, rank)->second.id;
  }

 private:
  struct Seen {
    std::uint64_t id = 0;
    std::uint64_t arrival = 0;
    bool held = false;
  };

  static void set_holder(std::uint64_t id, const Holder* holder) {
    const auto found = ledger().waiting.find(id);
    if (found != ledger().waiting.end()) found->second.holder = holder;
  }

  Holder holder_;
  std::unordered_map<const G*, Seen> seen_;
  std::uint64_t arrivals_ = 0;
  int size_ = 0;
};

class LocalGuard final : public policy::LocalQueue {
 public:
  LocalGuard(std::unique_ptr<LocalQueue> inner, const PolicyName& owner, int p)
      : inner_(std::move(inner)),
        owner_(owner),
        holdings_({fmt::format("the local queue of P {}", p)}) {}

  int push(std::span<G* const> gs) override {
    const HookCall hook(owner_, "LocalQueue::push");
    holdings_.admit(gs);  // A thief may have one before `push` returns.
    const int taken = hook([&] { return inner_->push(gs); });
    expect_count(hook, taken, gs.size());
    for (const G* g : gs.subspan(taken)) holdings_.release(g, hook, "turned down");
    return taken;
  }

  bool push_one(G& g) override {
    const HookCall hook(owner_, "LocalQueue::push_one");
    holdings_.admit(std::array{&g});
    const bool taken = hook([&] { return inner_->push_one(g); });
    if (!taken) holdings_.release(&g, hook, "turned down");
    return taken;
  }

  G* pop() override {
    const HookCall hook(owner_, "LocalQueue::pop");
    const std::uint64_t ended_before = steals_ended_;
    G* g = hook([&] { return inner_->pop(); });
    const bool undisturbed = steals_begun_ == ended_before;
    if (g != nullptr) {
      holdings_.release(g, hook);
    } else if (undisturbed && holdings_.size() > 0) {
      hook.blame(Ending::lost_g,
                 fmt::format("found {} empty, but `push` took G {} and it has not come out",
                             holdings_.name(), holdings_.oldest()));
    }
    return g;
  }

  int steal(std::span<G*> into) override {
    const HookCall hook(owner_, "LocalQueue::steal");
    ++steals_begun_;
    const int taken = hook([&] { return inner_->steal(into); });
    ++steals_ended_;
    expect_count(hook, taken, into.size());
    for (const G* g : into.first(taken)) holdings_.release(g, hook);
    watch_for_futility(taken);
    return taken;
  }

  int size() const override {
    const HookCall hook(owner_, "LocalQueue::size");
    last_size_ = hook([&] { return inner_->size(); });
    if (last_size_ < 0) hook.blame(Ending::bad_answer, fmt::format("returned {}", last_size_));
    return last_size_;
  }

  int stealable() const override {
    const HookCall hook(owner_, "LocalQueue::stealable");
    last_size_ = hook([&] { return inner_->stealable(); });
    if (last_size_ < 0) hook.blame(Ending::bad_answer, fmt::format("returned {}", last_size_));
    return last_size_;
  }

  const G* oldest() const override {
    return HookCall(owner_, "LocalQueue::oldest")([&] { return inner_->oldest(); });
  }

 private:
  static void expect_count(const HookCall& hook, int count, std::size_t most) {
    if (count >= 0 && std::cmp_less_equal(count, most)) return;
    hook.blame(Ending::bad_answer, fmt::format("returned {}; it can be 0 to {}", count, most));
  }

  /// The core retries a steal while `size` is above 0, so many empty steals may explain a stall.
  void watch_for_futility(int taken) {
    constexpr int suspicious = 1000;
    if (taken > 0) {
      if (std::exchange(empty_steals_, 0) >= suspicious)
        ledger().suspicions.erase(holdings_.name());
    } else if (++empty_steals_ == suspicious) {
      ledger().suspicions[holdings_.name()] = fmt::format(
          "{}: `LocalQueue::steal` keeps returning 0 for {}; `size` says {}, and it should hold {}",
          owner_.name, holdings_.name(), last_size_, holdings_.size());
    }
  }

  std::unique_ptr<LocalQueue> inner_;
  const PolicyName& owner_;
  Holdings holdings_;
  std::uint64_t steals_begun_ = 0;
  std::uint64_t steals_ended_ = 0;
  int empty_steals_ = 0;
  mutable int last_size_ = 0;
};

/// What the guards of the three kinds of shared queue have in common.
template <class Queue>
class PushGuard : public Queue {
 public:
  PushGuard(std::unique_ptr<policy::SharedQueue> inner, const PolicyName& owner, int index)
      : inner_(static_cast<Queue*>(inner.release())),
        owner_(owner),
        holdings_({fmt::format("shared queue {}", index), /*shared=*/true}) {}

  void push(G& g) override {
    holdings_.admit(std::array{&g});
    HookCall(owner_, "SharedQueue::push")([&] { inner_->push(g); });
  }

  void push_linked(std::span<G* const> gs) override {
    holdings_.admit(gs);
    HookCall(owner_, "SharedQueue::push_linked")([&] { inner_->push_linked(gs); });
  }

  const G* oldest() override {
    return HookCall(owner_, "SharedQueue::oldest")([&] { return inner_->oldest(); });
  }

 protected:
  G& checked_pop(policy::SharedQueue& queue) {
    const HookCall hook(
        owner_, "SharedQueue::pop",
        "It has been given more Gs than it has returned. If it is empty, it lost one.");
    G* g = hook([&] { return &queue.pop(); });
    holdings_.release(g, hook);
    return *g;
  }

  std::unique_ptr<Queue> inner_;
  const PolicyName& owner_;
  Holdings holdings_;
};

struct SharedGuard final : PushGuard<policy::SharedQueue> {
  using PushGuard::PushGuard;

  G& pop() override { return checked_pop(*inner_); }
};

struct ThrottledGuard final : PushGuard<policy::ThrottledQueue> {
  using PushGuard::PushGuard;

  G& pop() override { return checked_pop(*inner_); }
  Time closed_until() override {
    return HookCall(owner_, "ThrottledQueue::closed_until")([&] { return inner_->closed_until(); });
  }
};

struct ConcurrentGuard final : PushGuard<policy::ConcurrentQueue> {
  using PushGuard::PushGuard;

  G* try_pop() override {
    const HookCall hook(owner_, "ConcurrentQueue::try_pop");
    G* g = hook([&] { return inner_->try_pop(); });
    if (g != nullptr) holdings_.release(g, hook);
    return g;
  }

  int size() const override {
    const HookCall hook(owner_, "ConcurrentQueue::size");
    const int size = hook([&] { return inner_->size(); });
    if (size < 0) hook.blame(Ending::bad_answer, fmt::format("returned {}", size));
    return size;
  }
};

}  // namespace

std::unique_ptr<policy::LocalQueue> guarded(std::unique_ptr<policy::LocalQueue> queue,
                                            const PolicyName& owner, int p) {
  return std::make_unique<LocalGuard>(std::move(queue), owner, p);
}

std::unique_ptr<policy::SharedQueue> guarded(std::unique_ptr<policy::SharedQueue> queue,
                                             const PolicyName& owner, int index) {
  if (dynamic_cast<policy::ThrottledQueue*>(queue.get()) != nullptr) {
    return std::make_unique<ThrottledGuard>(std::move(queue), owner, index);
  }
  if (dynamic_cast<policy::ConcurrentQueue*>(queue.get()) != nullptr) {
    return std::make_unique<ConcurrentGuard>(std::move(queue), owner, index);
  }
  return std::make_unique<SharedGuard>(std::move(queue), owner, index);
}

}  // namespace gmplab::check
