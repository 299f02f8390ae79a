#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <gmplab/detail/value_move.hpp>
#include <gmplab/platform/thread.hpp>

// Moves never nest, since a move cannot use a channel.

namespace gmplab::detail {

[[gnu::noinline]] ValueMove::ValueMove() : hidden_word_(platform::thread_word()) {
  platform::thread_slots.value_move = this;
  platform::set_thread_word(nullptr);
}

[[gnu::noinline]] ValueMove::~ValueMove() {
  platform::set_thread_word(hidden_word_);
  platform::thread_slots.value_move = nullptr;
}

[[gnu::noinline]] void ValueMove::refuse(const char* call) {
  if (platform::thread_slots.value_move == nullptr) return;
  fmt::print(stderr,
             "gmplab: {} is not allowed in the move constructor or destructor of a value that a "
             "channel is moving, since the channel is locked meanwhile. Send a std::unique_ptr to "
             "the value instead.\n",
             call);
  std::abort();
}

[[gnu::noinline]] void* ValueMove::real_thread_word() {
  const auto* move = static_cast<const ValueMove*>(platform::thread_slots.value_move);
  return move != nullptr ? move->hidden_word_ : platform::thread_word();
}

}  // namespace gmplab::detail
