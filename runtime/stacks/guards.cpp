#include "stacks/guards.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <gmplab/errors.hpp>
#include <stdexcept>

#include "platform/linux/mapping.hpp"
#include "stacks/gaps.hpp"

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

Guards::Kind choose(const std::string& wanted) {
  using Kind = Guards::Kind;
  const bool any = wanted == "auto";
  if ((any || wanted == "region") && has_guard_regions()) return Kind::region;
  // Before mprotect, which serves too few stacks for many workloads.
  if ((any || wanted == "canary") && Gaps::can_be_checked()) return Kind::canary;
  if (any || wanted == "mprotect") return Kind::mprotect;
  throw BadInput(
      wanted == "region"
          ? "stack.guard is 'region', but this kernel has no guard regions (they need Linux 6.13); "
            "it can be auto, mprotect or canary"
          : "stack.guard is 'canary', but /proc/self/pagemap does not show here which pages are "
            "untouched; use stack.guard=auto");
}

}  // namespace

Guards::Guards(const std::string& wanted)
    : kind_(choose(wanted)), most_mprotects_(affordable_mprotects()) {}

void Guards::install(std::span<std::byte> pages) {
  if (kind_ == Kind::canary) return;
  if (kind_ == Kind::mprotect && mprotects_.fetch_add(1) >= most_mprotects_) {
    throw std::runtime_error(fmt::format(
        "the run needs more than {} stacks, which is all that mprotect can guard on this host. "
        "Raise vm.max_map_count to four for each stack, or use another stack.guard",
        most_mprotects_));
  }
  const int failed = kind_ == Kind::region
                         ? madvise(pages.data(), pages.size(), install_guard_region)
                         : mprotect(pages.data(), pages.size(), PROT_NONE);
  if (failed != 0) throw OutOfMemory("a stack's guard");
}

std::string Guards::name() const {
  constexpr std::array names = {"region", "mprotect", "canary"};
  return names.at(static_cast<std::size_t>(kind_));
}

}  // namespace gmplab::core
