#pragma once

#include <cstddef>
#include <gmplab/detail/park.hpp>
#include <memory>
#include <mutex>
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

/// A first-in, first-out channel. Copies share one channel. As in Go, a waiting G is handed its
/// value by whoever wakes it, and the waker keeps running.
///
/// Only a G can wait. A foreign thread can use every call that does not have to.
template <class T>
class Chan {
  static_assert(std::is_nothrow_move_constructible_v<T>,
                "a channel moves values between Gs, so their move must not throw");

 public:
  Chan() : Chan(0) {}
  explicit Chan(std::size_t capacity) : state_(std::make_shared<State>(capacity)) {}

  /// Waits until a receiver or the buffer takes the value.
  void send(T value) const {
    detail::checkpoint_if_g();
    const detail::Visit visit;
    Held held(state_->lock);
    if (offer(value, held)) return;
    if (!wait_in(state_->senders, &value, held, detail::WaitReason::send)) {
      throw ClosedChannel("the channel was closed while a send waited");
    }
  }

  /// Waits for a value. Empty once the channel is closed and drained.
  std::optional<T> recv() const {
    detail::checkpoint_if_g();
    const detail::Visit visit;
    std::optional<T> value;
    Held held(state_->lock);
    if (!collect(value, held) && !state_->closed) {
      wait_in(state_->receivers, &value, held, detail::WaitReason::receive);
    }
    return value;
  }

  /// False if the send would have to wait. The value is then dropped.
  bool try_send(T value) const {
    detail::checkpoint_if_g();
    const detail::Visit visit;
    Held held(state_->lock);
    return offer(value, held);
  }

  /// Empty if no value is ready.
  std::optional<T> try_recv() const {
    detail::checkpoint_if_g();
    const detail::Visit visit;
    std::optional<T> value;
    Held held(state_->lock);
    collect(value, held);
    return value;
  }

  /// Wakes every waiter. Buffered values can still be received.
  void close() const {
    const detail::Visit visit;
    Held held(state_->lock);
    if (state_->closed) throw ClosedChannel("close of a closed channel");
    state_->closed = true;
    detail::WaitList newest_first;  // So that the oldest, readied last, gets the next slot.
    while (auto* waiter = state_->receivers.pop()) newest_first.push_front(*waiter);
    while (auto* waiter = state_->senders.pop()) newest_first.push_front(*waiter);
    held.unlock();
    newest_first.ready_all();
  }

  /// The number of buffered values.
  std::size_t size() const {
    const Held held(state_->lock);
    return state_->size;
  }
  std::size_t capacity() const { return state_->buffer.size(); }

 private:
  using Held = std::unique_lock<detail::Lock>;

  struct alignas(platform::lone_atomic_alignment) State {
    explicit State(std::size_t capacity) : buffer(capacity) {}

    void push(T& value) { buffer[(oldest + size++) % buffer.size()].emplace(std::move(value)); }
    void pop(std::optional<T>& into) {
      into.emplace(std::move(*buffer[oldest]));
      buffer[oldest].reset();
      oldest = (oldest + 1) % buffer.size();
      --size;
    }

    detail::Lock lock{detail::Lock::Guards::program};
    bool closed = false;
    detail::WaitList senders;
    detail::WaitList receivers;
    std::size_t oldest = 0;
    std::size_t size = 0;
    std::vector<std::optional<T>> buffer;
  };

  bool offer(T& value, Held& held) const {
    State& state = *state_;
    if (state.closed) throw ClosedChannel("send on a closed channel");
    if (detail::Waiter* receiver = state.receivers.pop()) {
      static_cast<std::optional<T>*>(receiver->value)->emplace(std::move(value));
      serve(*receiver, held);
      return true;
    }
    if (state.size == state.buffer.size()) return false;
    state.push(value);
    return true;
  }

  bool collect(std::optional<T>& value, Held& held) const {
    State& state = *state_;
    if (state.size > 0) state.pop(value);
    if (detail::Waiter* sender = state.senders.pop()) {
      T& sent = *static_cast<T*>(sender->value);
      if (value) {
        state.push(sent);
      } else {
        value.emplace(std::move(sent));
      }
      serve(*sender, held);
    }
    return value.has_value();
  }

  static void serve(detail::Waiter& waiter, Held& held) {
    waiter.served = true;
    held.unlock();
    detail::ready(*waiter.g);
  }

  static bool wait_in(detail::WaitList& list, void* value, Held& held, detail::WaitReason reason) {
    detail::Waiter waiter;
    waiter.value = value;
    list.push_back(waiter);
    detail::park(*held.release(), reason);
    return waiter.served;
  }

  std::shared_ptr<State> state_;
};

}  // namespace gmplab
