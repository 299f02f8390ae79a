#pragma once

#include <exception>
#include <gmplab/detail/latch.hpp>
#include <gmplab/go.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace gmplab {

namespace detail {

/// How a joinable G ended. It is the G's to write until `ended` opens, and then the handle's.
struct Ending {
  explicit Ending(Site site) : site(site) {}
  Ending(const Ending&) = delete;
  Ending& operator=(const Ending&) = delete;
  /// Reports an exception that nobody took.
  ~Ending();

  Latch ended;
  std::exception_ptr error;
  Site site;
};

template <class T>
struct EndingWith : Ending {
  using Ending::Ending;

  template <class Function>
  void run(Function& function) {
    try {
      // Moved here, so that what it captured is released before a join returns.
      Function local = std::move(function);
      if constexpr (std::is_void_v<T>) {
        local();
      } else {
        value.emplace(local());
      }
    } catch (...) {
      error = std::current_exception();
    }
    ended.open();
  }

  std::optional<std::conditional_t<std::is_void_v<T>, std::nullptr_t, T>> value;
};

}  // namespace detail

/// The right to a G's result. Dropping it leaves the G running; should that G throw, the exception
/// goes to standard error and the run goes on.
template <class T>
class JoinHandle {
 public:
  /// A handle to no G.
  JoinHandle() = default;
  explicit JoinHandle(std::shared_ptr<detail::EndingWith<T>> ending) : ending_(std::move(ending)) {}
  JoinHandle(JoinHandle&&) noexcept = default;
  JoinHandle& operator=(JoinHandle&&) noexcept = default;

  // Both throw std::logic_error if the handle has no G, as after a join.

  /// Whether the G's function has ended, so that `join` would not wait.
  bool done() const {
    detail::checkpoint_if_g();
    return ending().ended.is_open();
  }

  /// Waits for the G's function, and returns its value or throws its exception.
  T join() {
    if (!done()) ending_->ended.wait(detail::WaitReason::join);
    const auto taken = std::move(ending_);
    if (taken->error) std::rethrow_exception(std::exchange(taken->error, nullptr));
    if constexpr (!std::is_void_v<T>) return std::move(*taken->value);
  }

 private:
  const detail::Ending& ending() const {
    if (!ending_) throw std::logic_error("this JoinHandle has no G: it is empty or was joined");
    return *ending_;
  }

  std::shared_ptr<detail::EndingWith<T>> ending_;
};

/// Like `go`, but returns a handle to what `function` returns or throws.
template <class Function>
[[nodiscard]] auto go_joinable(const GoOptions& options, Function&& function,
                               Site site = Site::here()) {
  using T = std::decay_t<std::invoke_result_t<std::decay_t<Function>&>>;
  auto ending = std::make_shared<detail::EndingWith<T>>(site);
  auto body = [ending, kept = std::forward<Function>(function)]() mutable { ending->run(kept); };
  go(options, std::move(body), site);
  return JoinHandle<T>(std::move(ending));
}
template <class Function>
[[nodiscard]] auto go_joinable(Function&& function, Site site = Site::here()) {
  return go_joinable(GoOptions{}, std::forward<Function>(function), site);
}

}  // namespace gmplab
