// Boost's fcontext swaps the registers. This file adds the C++ exception state, which the ABI keeps
// for each thread, and tells the sanitizers.
//
// It also keeps calls and returns matched. A CPU predicts each return from a stack of the calls
// that it has seen. On x86-64, `jump_fcontext` ends in a jump, so calling it leaves one call too
// many on that stack, and the return from every frame of the resumed context is then mispredicted.
// `ontop_fcontext` jumps to a function on the new stack, and that function returns in its place.
// So from one G to the next there is exactly one call and one return:
//
//   1. The first G calls `switch_to`, which jumps to `ontop_fcontext`.
//   2. That jumps to `land_in_loop` on the M's stack, which chooses a G and jumps to
//      `ontop_fcontext` again.
//   3. That jumps to `land` on the second G's stack, which returns from that G's `switch_to`.
//
// The predictor still holds the first G's calls, which are right as far as the two Gs stopped in
// the same functions. Starting and finishing a context take only jumps, and leave nothing behind.
//
// Those jumps are tail calls. A destructor, a `noexcept` or any statement after one of them makes
// it an ordinary call, and so does GCC if it inlines a function that returns a `transfer_t`. That
// is still correct, and it happens in sanitized builds, but a switch then takes twice as long.

#include "context/context.hpp"

#include <cxxabi.h>

#include <boost/context/detail/fcontext.hpp>
#include <utility>

#ifdef GMPLAB_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif
#ifdef GMPLAB_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace gmplab::core {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::ontop_fcontext;
using boost::context::detail::transfer_t;

/// The Itanium C++ ABI's record of a thread's exceptions. It is empty during every switch.
struct Exceptions {
  bool empty() const { return caught == nullptr && uncaught == 0; }

  void* caught = nullptr;
  unsigned int uncaught = 0;
};

/// The calling thread's record, once `find_thread_exceptions` has looked it up, which is slow. No
/// function may use this after a switch, since the compiler may keep the old thread's address.
thread_local const Exceptions* known_thread_exceptions = nullptr;

/// The C++ library declares its function constant, so the empty assembly statement has to keep the
/// optimiser from merging calls across a switch.
[[gnu::noinline]] Exceptions& find_thread_exceptions() noexcept {
  asm volatile("" ::: "memory");
  auto* record = reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
  known_thread_exceptions = record;
  return *record;
}

/// Takes the thread's exceptions, and gives them to whichever thread runs the destructor.
class ExceptionsSetAside {
 public:
  ExceptionsSetAside() : own_(std::exchange(find_thread_exceptions(), {})) {}
  ExceptionsSetAside(const ExceptionsSetAside&) = delete;
  ExceptionsSetAside& operator=(const ExceptionsSetAside&) = delete;
  ~ExceptionsSetAside() {
    Exceptions& record = find_thread_exceptions();
    record.caught = own_.caught;
    record.uncaught += own_.uncaught;  // A new exception may be unwinding this very frame.
  }

 private:
  Exceptions own_;
};

}  // namespace

struct Context::Switch {
  enum class Returns : bool { never, later };

  /// The last step on the old stack. The thread's record of exceptions must be empty.
  [[gnu::noinline]] static transfer_t jump(Context& from, Context& to, Returns returns) {
    to.previous_ = &from;
    save_modes(from);
    announce_departure(from, to, returns);
    if (to.entry_ != nullptr) return jump_fcontext(to.saved_, &to);
    return ontop_fcontext(to.saved_, &to, to.choose_ != nullptr ? land_in_loop : land);
  }

  /// For a context that is throwing or handling an exception, and for a thread's first switch.
  [[gnu::noinline, gnu::cold]] static void jump_with_exceptions(Context& from, Context& to) {
    const ExceptionsSetAside exceptions;
    jump(from, to, Returns::later);
  }

  /// The first step on the new stack: only here is it known where the old one stopped.
  static transfer_t land(transfer_t transfer) {
    auto& self = *static_cast<Context*>(transfer.data);
    self.previous_->saved_ = transfer.fctx;
    announce_arrival(self);
    restore_modes(self);
    return transfer;
  }

  /// The outermost frame of a prepared context.
  static void begin(transfer_t transfer) {
    auto& self = *static_cast<Context*>(land(transfer).data);
    jump(self, std::exchange(self.entry_, nullptr)(self.argument_), Returns::never);
  }

  /// One turn of the loop in `switch_to_each`.
  [[gnu::noinline]] static transfer_t take_turn(Context& self) {
    if (Context* next = self.choose_(self.argument_)) return jump(self, *next, Returns::later);
    self.choose_ = nullptr;
    return {};
  }

  [[gnu::noinline]] static transfer_t take_turn_from_loop(Context& self) {
    self.loop_address_ = __builtin_return_address(0);
    return take_turn(self);
  }

  /// Takes the loop's next turn without returning to the loop. If the last turn did not end in tail
  /// calls, its frames are still on the stack, and this has to return or they would pile up.
  static transfer_t land_in_loop(transfer_t transfer) {
    auto& self = *static_cast<Context*>(land(transfer).data);
    if (__builtin_return_address(0) != self.loop_address_) return transfer;
    return take_turn(self);
  }

#ifdef __x86_64__
  // Boost keeps the floating-point modes with the registers.
  static void save_modes(Context& /*context*/) {}
  static void restore_modes(Context& /*context*/) {}
#else
  static void save_modes(Context& context) { fegetmode(&context.modes_); }
  static void restore_modes(Context& context) { fesetmode(&context.modes_); }
#endif

#if defined(GMPLAB_ADDRESS_SANITIZER)
  static void announce_birth(Context& context, std::span<std::byte> stack) {
    context.stack_ = stack;
    context.fake_stack_ = nullptr;
  }

  static void announce_departure(Context& from, Context& to, Returns returns) {
    // Red zones that stayed on the stack would be held against its next user.
    if (returns == Returns::never) __asan_handle_no_return();
    __sanitizer_start_switch_fiber(returns == Returns::later ? &from.fake_stack_ : nullptr,
                                   to.stack_.data(), to.stack_.size());
  }

  static void announce_arrival(Context& to) {
    const void* bottom = nullptr;
    std::size_t size = 0;
    __sanitizer_finish_switch_fiber(to.fake_stack_, &bottom, &size);
    to.previous_->stack_ = {static_cast<const std::byte*>(bottom), size};
  }

  /// Frames that never return leave their red zones behind, and what they own is lost on purpose.
  static void announce_abandonment(Context& context, std::span<const std::byte> belongings) {
    const auto frames = words(context.saved_, std::to_address(context.stack_.end()));
    excuse_leaks(frames);
    for (void* word : frames) {
      void* start = nullptr;
      void* end = nullptr;
      if (__asan_addr_is_in_fake_stack(context.fake_stack_, word, &start, &end) != nullptr) {
        excuse_leaks(words(start, end));
      }
    }
    excuse_leaks(words(belongings.data(), std::to_address(belongings.end())));
  }

  static std::span<void* const> words(const void* start, const void* end) {
    return {static_cast<void* const*>(start), static_cast<void* const*>(end)};
  }

  static void excuse_leaks(std::span<void* const> pointers) {
    __asan_unpoison_memory_region(pointers.data(), pointers.size_bytes());
    for (const void* pointer : pointers) __lsan_ignore_object(pointer);
  }
#elif defined(GMPLAB_THREAD_SANITIZER)
  // Each of TSan's fibers is as heavy as a thread, and GCC's TSan allows 8,128 at once, so one
  // exists only from a context's first switch to its last.

  static void announce_birth(Context& context, std::span<std::byte> /*stack*/) {
    context.tsan_fiber_ = nullptr;
  }

  [[gnu::always_inline]] static void announce_departure(Context& from, Context& to,
                                                        Returns returns) {
    from.tsan_fiber_ = __tsan_get_current_fiber();
    if (to.tsan_fiber_ == nullptr) to.tsan_fiber_ = __tsan_create_fiber(0);
    from.finished_ = returns == Returns::never;
    __tsan_switch_to_fiber(to.tsan_fiber_, 0);
  }

  static void announce_arrival(Context& to) {
    if (to.previous_->finished_) announce_abandonment(*to.previous_, {});
  }

  static void announce_abandonment(Context& context, std::span<const std::byte> /*belongings*/) {
    if (void* fiber = std::exchange(context.tsan_fiber_, nullptr)) __tsan_destroy_fiber(fiber);
  }
#else
  static void announce_birth(Context& /*context*/, std::span<std::byte> /*stack*/) {}
  static void announce_departure(Context& /*from*/, Context& /*to*/, Returns /*returns*/) {}
  static void announce_arrival(Context& /*to*/) {}
  static void announce_abandonment(Context& /*context*/,
                                   std::span<const std::byte> /*belongings*/) {}
#endif
};

void Context::prepare(std::span<std::byte> stack, Entry entry, void* argument) {
  saved_ = make_fcontext(stack.data() + stack.size(), stack.size(), Switch::begin);
  entry_ = entry;
  argument_ = argument;
  Switch::save_modes(*this);
  Switch::announce_birth(*this, stack);
}

// Inlined into a loop, this could keep a thread-local's address from one thread to the next.
[[gnu::noinline]] void Context::switch_to(Context& next) {
  const Exceptions* exceptions = known_thread_exceptions;
  if (exceptions == nullptr || !exceptions->empty()) {
    return Switch::jump_with_exceptions(*this, next);
  }
  Switch::jump(*this, next, Switch::Returns::later);
}

void Context::switch_to_each(Chooser choose, void* argument) {
  const ExceptionsSetAside exceptions;
  choose_ = choose;
  argument_ = argument;
  while (choose_ != nullptr) Switch::take_turn_from_loop(*this);
}

void Context::abandon(std::span<const std::byte> belongings) {
  Switch::announce_abandonment(*this, belongings);
}

}  // namespace gmplab::core
