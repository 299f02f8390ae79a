#include <cerrno>

namespace gmplab::detail {

// `noinline` is not enough: the optimiser would find that the result never changes, and merge calls
// across a switch. An assembly statement with side effects hides that, under LTO too.
[[gnu::noinline]] int* errno_address() noexcept {
  int* address = &errno;
  asm volatile("" : "+r"(address) : : "memory");
  return address;
}

}  // namespace gmplab::detail
