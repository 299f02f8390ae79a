#pragma once

#include <type_traits>
#include <variant>

namespace gmplab::detail {

/// Spans a channel's moving of values whose move constructor or destructor is the program's code.
///
/// That code runs under the channel's lock. If its G stopped there, or asked for that lock again,
/// the run would stall. So the thread's M is hidden meanwhile, and the runtime takes the code for a
/// foreign thread's: no checkpoint stops it, and calls that need no wait still work. The others
/// come to `refuse`. Values that move trivially need none of this, and pay nothing for it.
class ValueMove {
 public:
  ValueMove();
  ValueMove(const ValueMove&) = delete;
  ValueMove& operator=(const ValueMove&) = delete;
  ~ValueMove();

  /// Inside a move, names the misuse of `call` and aborts, since a move cannot throw.
  /// Anywhere else it does nothing.
  static void refuse(const char* call);
  /// The thread's word, which points to its M, even while a move hides it. Signal-safe.
  static void* real_thread_word();

 private:
  void* hidden_word_;
};

/// What a channel of `T` keeps in scope while it moves values.
template <class T>
using ValueMoveFor = std::conditional_t<std::is_trivially_move_constructible_v<T> &&
                                            std::is_trivially_destructible_v<T>,
                                        std::monostate, ValueMove>;

}  // namespace gmplab::detail
