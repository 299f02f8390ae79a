#pragma once

#include <array>
#include <gmplab/chan.hpp>
#include <gmplab/detail/alarm.hpp>
#include <gmplab/detail/operation.hpp>
#include <type_traits>
#include <utility>

namespace gmplab {

namespace detail {

// Each operation's `conclude` runs if it was the one chosen, with no lock held.

template <class T>
class Receive : public Operation {
 public:
  explicit Receive(const Shared<Channel<T>>& channel) : Operation(channel), channel_(*channel) {}

  bool attempt(Candidate*& partner) override { return channel_.collect(value_, partner); }
  WaitList* prepare(Candidate& receiver) override {
    receiver.value = &value_;
    return &channel_.receivers;
  }
  template <class Handler>
  void conclude(Handler& handler) {
    handler(std::move(value_));
  }

 private:
  Channel<T>& channel_;
  std::optional<T> value_;
};

/// `Value` is `T` for a copy of the caller's value, or `T&&` for the value itself.
template <class T, class Value>
class Send : public Operation {
 public:
  template <class Given>
  Send(const Shared<Channel<T>>& channel, Given&& value)
      : Operation(channel), channel_(*channel), value_(std::forward<Given>(value)) {}

  bool attempt(Candidate*& partner) override { return channel_.offer(value_, partner); }
  WaitList* prepare(Candidate& sender) override {
    sender.value = std::addressof(value_);
    return &channel_.senders;
  }
  template <class Handler>
  void conclude(Handler& handler) const {
    if (candidate) require_sent(*candidate);
    handler();
  }

 private:
  Channel<T>& channel_;
  Value value_;
};

class Expire : public Operation {
 public:
  explicit Expire(Time deadline) : deadline_(deadline) {}

  bool attempt(Candidate*& /*partner*/) override { return Clock::now() >= deadline_; }
  Time due() const override { return deadline_; }
  template <class Handler>
  void conclude(Handler& handler) const {
    handler();
  }

 private:
  Time deadline_;
};

class Default : public Operation {
 public:
  bool attempt(Candidate*& /*partner*/) override { return false; }
  bool is_default() const override { return true; }
  template <class Handler>
  void conclude(Handler& handler) const {
    handler();
  }
};

struct NoHandler {
  void operator()(const auto&... /*received*/) const {}
};

}  // namespace detail

/// One case of a `select`. Write it inside that call, since it may refer to a temporary.
template <class Kind, class Handler>
class [[nodiscard]] Case {
 public:
  template <class... Arguments>
  explicit Case(Handler handler, Arguments&&... arguments)
      : operation_(std::forward<Arguments>(arguments)...), handler_(std::move(handler)) {}

  /// Unless `enabled`, the case is never chosen, like one on a nil channel in Go.
  [[nodiscard]] Case&& when(bool enabled) && {
    operation_.enabled = operation_.enabled && enabled;
    return std::move(*this);
  }

 private:
  template <class... Kinds, class... Handlers>
  friend int select(Case<Kinds, Handlers>&&... cases);

  Kind operation_;
  Handler handler_;
};

/// Waits until a case is ready, carries it out, calls its handler and returns its position,
/// from 0. Of several that are ready, each is as likely. With no enabled case it waits for ever.
///
/// Only a G can wait. A foreign thread can make a select that does not have to.
template <class... Kinds, class... Handlers>
int select(Case<Kinds, Handlers>&&... cases) {
  static_assert((0 + ... + int{std::is_same_v<Kinds, detail::Default>}) <= 1,
                "a select has at most one on_default");
  std::array<detail::Operation*, sizeof...(cases)> operations = {&cases.operation_...};
  std::array<detail::Selectable*, sizeof...(cases)> room = {};
  const int chosen = detail::choose(operations, room, detail::WaitReason::select);
  ((cases.operation_.index == chosen ? cases.operation_.conclude(cases.handler_) : void()), ...);
  return chosen;
}

/// Receives. The handler gets what `recv` would return, so a closed channel is always ready.
template <class T, class Handler = detail::NoHandler>
auto on_recv(const Chan<T>& channel, Handler handler = {}) {
  return Case<detail::Receive<T>, Handler>(std::move(handler), detail::SharedState::of(channel));
}
/// Receives from a `ChanTimer` or a `Ticker`. The handler gets the `Time`.
template <class Handler = detail::NoHandler>
auto on_recv(const detail::TimeSource& timer, Handler handler = {}) {
  return Case<detail::ReceiveTime, Handler>(std::move(handler), detail::SharedState::of(timer));
}

/// Sends. `value` is moved from only if this case is chosen. A closed channel is ready, and makes
/// the select throw ClosedChannel.
template <class T, class Handler = detail::NoHandler>
auto on_send(const Chan<T>& channel, std::type_identity_t<T>&& value, Handler handler = {}) {
  return Case<detail::Send<T, T&&>, Handler>(std::move(handler), detail::SharedState::of(channel),
                                             std::move(value));
}
/// Sends a copy.
template <class T, class Handler = detail::NoHandler>
auto on_send(const Chan<T>& channel, const std::type_identity_t<T>& value, Handler handler = {}) {
  return Case<detail::Send<T, T>, Handler>(std::move(handler), detail::SharedState::of(channel),
                                           value);
}

/// Is ready from `deadline` on.
template <class Handler = detail::NoHandler>
auto on_deadline(AnyTime deadline, Handler handler = {}) {
  return Case<detail::Expire, Handler>(std::move(handler), deadline);
}
template <class Handler = detail::NoHandler>
auto on_timeout(AnyDuration wait, Handler handler = {}) {
  return on_deadline(later(Clock::now(), wait), std::move(handler));
}

/// Is chosen if, at one instant, no other case is ready.
template <class Handler = detail::NoHandler>
auto on_default(Handler handler = {}) {
  return Case<detail::Default, Handler>(std::move(handler));
}

}  // namespace gmplab
