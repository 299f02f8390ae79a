#include "platform/sim/memory/address_space.hpp"

#include <link.h>
#include <pthread.h>

#include <span>

#include "platform/sim/memory/host_heap.hpp"

namespace gmplab::sim {
namespace {

using Bytes = std::span<const std::byte>;

/// All that the loader has mapped, apart from the program's own variables.
std::vector<Bytes> find_exempt_memory() {
  const auto visit = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    auto& found = *static_cast<std::vector<Bytes>*>(list);
    const bool is_program = found.empty();
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const bool has_variables = is_program && (segment.p_flags & PF_W) != 0;
      const bool is_exempt =
          segment.p_type == PT_LOAD ? !has_variables : is_program && segment.p_type == PT_GNU_RELRO;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* start = reinterpret_cast<const std::byte*>(object->dlpi_addr + segment.p_vaddr);
      if (is_exempt) found.emplace_back(start, segment.p_memsz);
      if (segment.p_type == PT_TLS && object->dlpi_tls_data != nullptr) {
        found.emplace_back(static_cast<const std::byte*>(object->dlpi_tls_data), segment.p_memsz);
      }
    }
    return 0;
  };
  std::vector<Bytes> found;
  dl_iterate_phdr(visit, &found);
  return found;
}

Bytes find_thread_locals() {
  const auto visit_program = [](dl_phdr_info* program, std::size_t /*size*/, void* found) {
    for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
      if (segment.p_type != PT_TLS) continue;
      *static_cast<Bytes*>(found) = {static_cast<const std::byte*>(program->dlpi_tls_data),
                                     segment.p_memsz};
    }
    return 1;  // The program comes first.
  };
  Bytes found;
  dl_iterate_phdr(visit_program, &found);
  return found;
}

Bytes find_own_stack() {
  pthread_attr_t attributes;
  void* start = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
  }
  // With no limit on the stack, glibc reports all the room down to the next mapping, which the heap
  // may yet grow into.
  const Bytes stack(static_cast<const std::byte*>(start), size);
  return stack.last(std::min(size, std::size_t{1} << 30U));
}

}  // namespace

AddressSpace::AddressSpace() {
  thread_local const std::vector<Bytes> exempt = find_exempt_memory();
  thread_local const Bytes stack = find_own_stack();
  thread_local const Bytes locals = find_thread_locals();
  thread_locals_ = {reinterpret_cast<std::uintptr_t>(locals.data()), locals.size()};
  for (const Bytes bytes : exempt) add(bytes.data(), bytes.size(), Kind::exempt);
  add(stack.data(), stack.size(), Kind::callers_stack);
  for (const Bytes bytes : host_heap::large_objects()) {
    add(bytes.data(), bytes.size(), Kind::filled);
  }
}

void AddressSpace::add(const void* start, std::size_t bytes, Kind kind, int node) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  const bool faults = kind == Kind::fresh || kind == Kind::region;
  ranges_[first + bytes] = {first, first + bytes, kind, node,
                            std::vector<Page>(faults ? (bytes + page_size - 1) / page_size : 0)};
}

AddressSpace::Range* AddressSpace::find(std::uintptr_t address) {
  const auto next = ranges_.upper_bound(address);
  return next != ranges_.end() && next->second.start <= address ? &next->second : nullptr;
}

}  // namespace gmplab::sim
