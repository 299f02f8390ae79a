#include "platform/linux/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <gmplab/errors.hpp>

namespace gmplab::platform {

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

void advise_huge_pages(void* start, std::size_t bytes, bool wanted) {
  const int saved = errno;
  madvise(start, bytes, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  errno = saved;
}

Mapping::Mapping(std::size_t bytes) {
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED) throw OutOfMemory("more stacks");
  bytes_ = {static_cast<std::byte*>(start), bytes};
  // With huge pages, the first touch of one stack would cost 2 MiB.
  advise_huge_pages(start, bytes, /*wanted=*/false);
}

Mapping::~Mapping() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace gmplab::platform
