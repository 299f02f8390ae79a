#pragma once

#include <cfenv>
#include <cstdint>

namespace gmplab::core {

/// The rounding mode, and the other controls of floating-point arithmetic, of whoever made this.
class FloatingPointModes {
 public:
#ifdef __x86_64__
  // The C library's calls take several times as long as these instructions.
  FloatingPointModes() { asm volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(sse_), "=m"(x87_)); }
  void restore() const { asm volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(sse_), "m"(x87_)); }

 private:
  std::uint32_t sse_ = 0;
  std::uint16_t x87_ = 0;
#else
  FloatingPointModes() { fegetmode(&modes_); }
  void restore() const { fesetmode(&modes_); }

 private:
  femode_t modes_{};
#endif
};

}  // namespace gmplab::core
