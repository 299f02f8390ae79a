#pragma once

#include <gmplab/detail/runtime_call.hpp>
#include <gmplab/errno.hpp>
#include <gmplab/go.hpp>
#include <utility>

namespace gmplab {

namespace detail {

/// While it lives, the G's thread may block, and its P may go to another M.
class BlockingCall {
 public:
  explicit BlockingCall(Site site);
  BlockingCall(const BlockingCall&) = delete;
  BlockingCall& operator=(const BlockingCall&) = delete;
  ~BlockingCall();

 private:
  RuntimeCall call_;
  bool outermost_;
};

}  // namespace detail

/// Runs `call`, which may block its thread, and passes on its result, exception and errno.
/// Inside it the G counts as a foreign thread: it can `submit` and wake Gs, but cannot park.
template <class Call>
decltype(auto) blocking(Call&& call, Site site = Site::here()) {
  const detail::BlockingCall scope(site);
  return std::forward<Call>(call)();
}

}  // namespace gmplab
