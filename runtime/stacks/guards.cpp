#include "stacks/guards.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <gmplab/errors.hpp>

#include "platform/linux/mapping.hpp"

namespace gmplab::core {
namespace {

/// MADV_GUARD_INSTALL, of Linux 6.13. It marks the page tables, and so splits no mapping.
constexpr int install_guard_region = 102;

/// Emulators and sandboxes may accept the advice and ignore it, so have the kernel read the page,
/// as a file name, and see whether that faults.
bool has_guard_regions() {
  const platform::Mapping mapping(platform::page_size());
  const std::span<std::byte> page = mapping.bytes();
  return madvise(page.data(), page.size(), install_guard_region) == 0 &&
         syscall(SYS_faccessat, AT_FDCWD, page.data(), F_OK) != 0 && errno == EFAULT;
}

/// Each mprotect guard adds two mappings. Stacks get half of all that the process may have, and
/// leave the rest to threads and to malloc.
std::int64_t affordable_mprotects() {
  std::int64_t mappings = 65530;
  std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
  return mappings / 4;
}

}  // namespace

Guards::Guards(const std::string& wanted) : mprotects_left_(affordable_mprotects()) {
  if (wanted == "canary") {
    kind_ = Kind::canary;
  } else if (wanted != "mprotect" && has_guard_regions()) {
    kind_ = Kind::region;
  } else if (wanted != "region") {
    kind_ = Kind::mprotect;
  } else {
    throw BadInput(
        "stack.guard is 'region', but this kernel has no guard regions (they need Linux 6.13); "
        "it can be auto, mprotect or canary");
  }
}

bool Guards::install(std::span<std::byte> pages) {
  const int saved = errno;
  Kind kind = kind_.load();
  if (kind == Kind::region && madvise(pages.data(), pages.size(), install_guard_region) != 0) {
    kind_.compare_exchange_strong(kind, Kind::mprotect);
    kind = kind_.load();
  }
  if (kind == Kind::mprotect &&
      (mprotects_left_.fetch_sub(1) <= 0 || mprotect(pages.data(), pages.size(), PROT_NONE) != 0)) {
    kind_ = kind = Kind::canary;
  }
  errno = saved;
  return kind != Kind::canary;
}

std::string Guards::name() const {
  constexpr std::array names = {"region", "mprotect", "canary"};
  return names.at(static_cast<std::size_t>(kind_.load()));
}

}  // namespace gmplab::core
