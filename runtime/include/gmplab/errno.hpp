#pragma once

#include <cerrno>

namespace gmplab::detail {
int* errno_address() noexcept;
}

// The C library promises the compiler that errno's address never changes, which is false for a G
// that moves between threads. This spelling looks the address up at each use.
#undef errno
#define errno (*::gmplab::detail::errno_address())
