#pragma once

#include <cstddef>
#include <gmplab/detail/selectable.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

namespace gmplab {

/// Thrown by a send on a closed channel, and by a second close.
class ClosedChannel : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace detail {

/// What the copies of a channel share. Its lock guards all of it.
template <class T>
struct Channel : Selectable {
  explicit Channel(std::size_t capacity) : buffer(capacity) {}

  // These two set `partner` if they served a waiting G, which the caller must then wake.

  /// False if the send has to wait. `value` is then untouched.
  [[gnu::always_inline]] bool offer(T& value, Candidate*& partner) {
    [[maybe_unused]] const ValueMoveFor<T> moving{};
    if (closed) throw ClosedChannel("send on a closed channel");
    partner = claim_oldest(receivers);
    if (partner != nullptr) {
      static_cast<std::optional<T>*>(partner->value)->emplace(std::move(value));
      partner->served = true;
      return true;
    }
    if (size == buffer.size()) return false;
    push(value);
    return true;
  }

  /// False if the receive has to wait. `value` stays empty if the channel is closed and drained.
  [[gnu::always_inline]] bool collect(std::optional<T>& value, Candidate*& partner) {
    [[maybe_unused]] const ValueMoveFor<T> moving{};
    if (size > 0) pop(value);
    partner = claim_oldest(senders);
    if (partner != nullptr) {
      T& sent = *static_cast<T*>(partner->value);
      if (value) {
        push(sent);
      } else {
        value.emplace(std::move(sent));
      }
      partner->served = true;
    }
    return value.has_value() || closed;
  }

  std::size_t wrapped(std::size_t index) const {
    return index < buffer.size() ? index : index - buffer.size();
  }
  void push(T& value) { buffer[wrapped(oldest + size++)].emplace(std::move(value)); }
  void pop(std::optional<T>& into) {
    into.emplace(std::move(*buffer[oldest]));
    buffer[oldest].reset();
    oldest = wrapped(oldest + 1);
    --size;
  }

  bool closed = false;
  WaitList senders;
  WaitList receivers;
  std::size_t oldest = 0;
  std::size_t size = 0;
  std::vector<std::optional<T>> buffer;
};

/// For a sender that has been woken.
inline void require_sent(const Waiter& sender) {
  if (!sender.served) throw ClosedChannel("the channel was closed while a send waited");
}

}  // namespace detail

/// A first-in, first-out channel. Copies share one channel. As in Go, a waiting G is handed its
/// value by whoever wakes it, and the waker keeps running.
///
/// Only a G can wait. A foreign thread can use every call that does not have to.
///
/// `T`'s move constructor and destructor run with the channel locked. They may make the calls that
/// a foreign thread may, but must not use a channel.
template <class T>
class Chan {
  static_assert(std::is_nothrow_move_constructible_v<T>,
                "a channel moves values between Gs, so their move must not throw");

 public:
  Chan() : Chan(0) {}
  explicit Chan(std::size_t capacity)
      : state_(detail::Shared<detail::Channel<T>>::make(capacity)) {}

  /// Waits until a receiver or the buffer takes the value.
  void send(T value) const {
    detail::checkpoint_if_g();
    const detail::ChannelVisit visit;
    detail::Channel<T>& channel = *state_;
    Held held(channel.lock);
    if (offer(channel, value, held)) return;
    detail::Candidate sender;
    wait_in(channel.senders, sender, &value, held, detail::WaitReason::send);
    detail::require_sent(sender);
  }

  /// Waits for a value. Empty once the channel is closed and drained.
  [[gnu::always_inline]] std::optional<T> recv() const {
    // Filled in place. A CPU stalls on an optional that is written in parts and returned whole.
    std::optional<T> value;
    receive_into(value);
    return value;
  }

  /// False if the send would have to wait. The value is then dropped.
  bool try_send(T value) const {
    detail::checkpoint_if_g();
    const detail::ChannelVisit visit;
    Held held(state_->lock);
    return offer(*state_, value, held);
  }

  /// Empty if no value is ready.
  std::optional<T> try_recv() const {
    detail::checkpoint_if_g();
    const detail::ChannelVisit visit;
    std::optional<T> value;
    Held held(state_->lock);
    collect(*state_, value, held);
    return value;
  }

  /// Wakes every waiter. Buffered values can still be received.
  void close() const {
    const detail::ChannelVisit visit;
    Held held(state_->lock);
    if (state_->closed) throw ClosedChannel("close of a closed channel");
    state_->closed = true;
    detail::WaitList claimed;
    detail::claim_all(state_->receivers, claimed);
    detail::claim_all(state_->senders, claimed);
    held.unlock();
    detail::wake_all(claimed);
  }

  /// The number of buffered values.
  std::size_t size() const {
    const detail::ChannelVisit visit;
    const Held held(state_->lock);
    return state_->size;
  }
  std::size_t capacity() const { return state_->buffer.size(); }

 private:
  friend detail::SharedState;
  using Held = detail::HeldLock;

  void receive_into(std::optional<T>& value) const {
    detail::checkpoint_if_g();
    const detail::ChannelVisit visit;
    detail::Channel<T>& channel = *state_;
    Held held(channel.lock);
    if (collect(channel, value, held)) return;
    detail::Candidate receiver;
    wait_in(channel.receivers, receiver, &value, held, detail::WaitReason::receive);
  }

  // These two release the lock if they succeed.

  [[gnu::always_inline]] static bool offer(detail::Channel<T>& channel, T& value, Held& held) {
    detail::Candidate* receiver = nullptr;
    if (!channel.offer(value, receiver)) return false;
    held.unlock();
    detail::wake(receiver);
    return true;
  }

  [[gnu::always_inline]] static bool collect(detail::Channel<T>& channel, std::optional<T>& value,
                                             Held& held) {
    detail::Candidate* sender = nullptr;
    if (!channel.collect(value, sender)) return false;
    held.unlock();
    detail::wake(sender);
    return true;
  }

  [[gnu::always_inline]] static void wait_in(detail::WaitList& list, detail::Candidate& waiter,
                                             void* value, Held& held, detail::WaitReason reason) {
    waiter.value = value;
    list.push_back(waiter);
    detail::park(held.release(), reason);
  }

  detail::Shared<detail::Channel<T>> state_;
};

}  // namespace gmplab
