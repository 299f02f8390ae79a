#include "platform/sim/memory/host_heap.hpp"

#include <algorithm>
#include <cstdlib>
#include <gmplab/platform/cost.hpp>
#include <limits>
#include <memory>

namespace gmplab::sim::host_heap {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t large = 4 * page;
constexpr std::uintptr_t listed_bit = 2;

/// Lies at the start of what `malloc` gave for a listed object.
struct Entry {
  std::span<const std::byte> object;
  Entry* next;
  Entry** link;
};

// The list needs no allocation, and is there before any constructor runs.
constinit Entry* first_entry = nullptr;
constinit bool list_is_locked = false;

struct ListLock {
  ListLock() {
    while (__atomic_test_and_set(&list_is_locked, __ATOMIC_ACQUIRE)) continue;
  }
  ListLock(const ListLock&) = delete;
  ListLock& operator=(const ListLock&) = delete;
  ~ListLock() { __atomic_clear(&list_is_locked, __ATOMIC_RELEASE); }
};

}  // namespace

std::size_t padded(std::size_t bytes) {
  const std::size_t unit = bytes >= large ? page : platform::cache_line;
  return (std::max<std::size_t>(bytes, 1) + unit - 1) / unit * unit;
}

void* allocate(std::size_t bytes, std::size_t alignment, bool listed) {
  if (bytes > std::numeric_limits<std::size_t>::max() / 2) return nullptr;
  listed = listed && bytes >= large;
  alignment = std::max(alignment, bytes >= large ? page : platform::cache_line);
  const std::size_t size = padded(bytes);
  const std::size_t before = listed ? sizeof(Entry) : 0;
  auto* const block = static_cast<std::byte*>(
      __real_malloc(before + alignment + size + (bytes >= large ? gap : 0)));
  if (block == nullptr) return nullptr;

  const auto address = reinterpret_cast<std::uintptr_t>(block);
  std::byte* const object = block + before + alignment - (address + before) % alignment;
  word_before(object) = address | (listed ? listed_bit : 0);
  if (listed) {
    const ListLock lock;
    auto* const entry = new (block) Entry{{object, size}, first_entry, &first_entry};
    if (entry->next != nullptr) entry->next->link = &entry->next;
    first_entry = entry;
  }
  return object;
}

bool is_listed(void* object) { return (word_before(object) & listed_bit) != 0; }

void release(void* object) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const block = reinterpret_cast<void*>(word_before(object) & ~listed_bit);
  if (is_listed(object)) {
    const ListLock lock;
    const Entry& entry = *static_cast<Entry*>(block);
    *entry.link = entry.next;
    if (entry.next != nullptr) entry.next->link = entry.link;
  }
  __real_free(block);
}

std::vector<std::span<const std::byte>> large_objects() {
  // An allocation under the lock could need the lock, so this makes room first and tries again.
  for (std::vector<std::span<const std::byte>> found;; found.clear()) {
    found.reserve(2 * found.capacity() + 64);
    const ListLock lock;
    const Entry* entry = first_entry;
    for (; entry != nullptr && found.size() < found.capacity(); entry = entry->next) {
      if (entry->object.data() != static_cast<void*>(found.data())) found.push_back(entry->object);
    }
    if (entry == nullptr) return found;
  }
}

}  // namespace gmplab::sim::host_heap
