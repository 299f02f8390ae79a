// The host's limit on address space, and what a program is told when it runs out.

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <gmplab/errors.hpp>
#include <gmplab/platform/memory.hpp>

namespace gmplab {
namespace {

rlim_t soft_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

std::optional<std::uint64_t> platform::address_space_limit() {
  // The limit on data counts every private mapping that can be written, touched or not.
  const rlim_t limit = std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
  return limit == RLIM_INFINITY ? std::nullopt : std::optional<std::uint64_t>(limit);
}

OutOfMemory::OutOfMemory(const char* wanted) noexcept {
  constexpr const char* remedy =
      "make the workload smaller, or lower the settings stack.size and stack.guard_size, which "
      "each started G reserves";
  const std::size_t room = text_.size() - 1;
  if (const std::optional<std::uint64_t> limit = platform::address_space_limit()) {
    fmt::format_to_n(text_.data(), room,
                     "no memory for {}: `ulimit -{}` allows this process {} MiB of address space. "
                     "Raise that limit, {}",
                     wanted, *limit == soft_limit(RLIMIT_AS) ? 'v' : 'd', *limit >> 20U, remedy);
  } else {
    fmt::format_to_n(text_.data(), room,
                     "no memory for {}: the kernel refused it, for lack of memory or because of "
                     "vm.overcommit_memory or vm.max_map_count. Use a larger host, {}",
                     wanted, remedy);
  }
}

}  // namespace gmplab
