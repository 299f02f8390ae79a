#pragma once

#include <cstdint>

namespace gmplab {

namespace detail {

/// One of a G's own values.
struct Local {
  virtual ~Local() = default;

  std::uint64_t key = 0;
  Local* older = nullptr;
};

std::uint64_t new_local_key();
/// The calling G's value for `key`, which `make` makes if it has none.
Local& local(std::uint64_t key, Local* (*make)());

}  // namespace detail

/// What `thread_local` is to a thread. Each G that asks gets a `T{}` of its own, which follows it
/// from thread to thread and is destroyed when it ends.
template <class T>
class GLocal {
 public:
  T& operator*() const {
    const auto make = []() -> detail::Local* { return new Box; };
    return static_cast<Box&>(detail::local(key_, make)).value;
  }
  T* operator->() const { return &**this; }

 private:
  struct Box final : detail::Local {
    T value{};
  };

  std::uint64_t key_ = detail::new_local_key();
};

}  // namespace gmplab
