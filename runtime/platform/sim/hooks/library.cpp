// Functions of the C and C++ libraries, which have no hooks inside.

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "platform/sim/hooks/wrap.hpp"
#include "platform/sim/metering.hpp"

namespace gmplab::sim {
namespace {

void meter_copy(void* to, const void* from, std::size_t bytes) {
  meter_bytes(from, bytes, Access::read);
  meter_bytes(to, bytes, Access::write);
}

// The initialiser of a static variable is not metered. So the first run in a process takes no
// longer than a later one, and no thread is suspended in an initialiser unless that calls the
// runtime.

using Initialiser = Simulation::Initialiser;

void end_initialiser(const void* guard) {
  if (Simulation::live() == nullptr) return;
  std::vector<Initialiser>& initialisers = Simulation::live()->initialisers;
  const auto own = std::ranges::find(initialisers, guard, &Initialiser::guard);
  if (own == initialisers.end()) return;
  const bool was_metered = own->was_metered;
  initialisers.erase(own);
  Simulation::set_metered(was_metered);
}

void begin_initialiser(const void* guard) {
  if (Simulation::live() == nullptr) return;
  std::vector<Initialiser>& initialisers = Simulation::live()->initialisers;
  const bool was_metered = Simulation::set_metered(false);
  if (std::ranges::count(initialisers, guard, &Initialiser::guard) != 0) {
    const Simulation::Call machine;
    machine->refuse(
        "a thread waits for the initialiser of a static variable or of std::call_once, in which "
        "another has called the runtime. A simulated machine cannot serve that: use gmplab::Once");
  }
  initialisers.push_back({guard, was_metered});
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
GMPLAB_WRAP(memcpy, void*, (void* to, const void* from, std::size_t bytes)) {
  meter_copy(to, from, bytes);
  return __real_memcpy(to, from, bytes);
}

GMPLAB_WRAP(memmove, void*, (void* to, const void* from, std::size_t bytes)) {
  meter_copy(to, from, bytes);
  return __real_memmove(to, from, bytes);
}

GMPLAB_WRAP(memset, void*, (void* to, int value, std::size_t bytes)) {
  meter_bytes(to, bytes, Access::write);
  return __real_memset(to, value, bytes);
}

GMPLAB_WRAP(memcmp, int, (const void* left, const void* right, std::size_t bytes)) {
  if (Simulation::metered() != nullptr && bytes > 0) {
    // It reads only as far as the first difference.
    const auto* const first = static_cast<const char*>(left);
    const auto* const second = static_cast<const char*>(right);
    std::size_t read = 1;
    while (read < bytes && first[read - 1] == second[read - 1]) ++read;
    meter_bytes(left, read, Access::read);
    meter_bytes(right, read, Access::read);
  }
  return __real_memcmp(left, right, bytes);
}

// Clang 15 and later call these in place of the three above.
extern "C" void* __tsan_memcpy(void* to, const void* from, std::size_t bytes) {
  return __wrap_memcpy(to, from, bytes);
}
extern "C" void* __tsan_memmove(void* to, const void* from, std::size_t bytes) {
  return __wrap_memmove(to, from, bytes);
}
extern "C" void* __tsan_memset(void* to, int value, std::size_t bytes) {
  return __wrap_memset(to, value, bytes);
}

GMPLAB_WRAP(__cxa_guard_acquire, int, (void* guard)) {
  begin_initialiser(guard);
  const int must_initialise = __real___cxa_guard_acquire(guard);
  if (must_initialise == 0) end_initialiser(guard);
  return must_initialise;
}

GMPLAB_WRAP(__cxa_guard_release, void, (void* guard)) {
  __real___cxa_guard_release(guard);
  end_initialiser(guard);
}

GMPLAB_WRAP(__cxa_guard_abort, void, (void* guard)) {
  __real___cxa_guard_abort(guard);
  end_initialiser(guard);
}

// std::atomic_load and its kin hold a lock of the C++ library around a shared_ptr. Like an
// initialiser, what lies between is not metered, so no thread is suspended with that lock.
GMPLAB_WRAP(_ZNSt10_Sp_lockerC1EPKv, void, (void* locker, void* pointer)) {
  begin_initialiser(locker);
  __real__ZNSt10_Sp_lockerC1EPKv(locker, pointer);
}

GMPLAB_WRAP(_ZNSt10_Sp_lockerC1EPKvS1_, void, (void* locker, void* pointer, void* other)) {
  begin_initialiser(locker);
  __real__ZNSt10_Sp_lockerC1EPKvS1_(locker, pointer, other);
}

GMPLAB_WRAP(_ZNSt10_Sp_lockerD1Ev, void, (void* locker)) {
  __real__ZNSt10_Sp_lockerD1Ev(locker);
  end_initialiser(locker);
}

GMPLAB_WRAP(pthread_once, int, (pthread_once_t * once, void (*initialise)())) {
  begin_initialiser(once);
  try {
    const int error = __real_pthread_once(once, initialise);
    end_initialiser(once);
    return error;
  } catch (...) {
    end_initialiser(once);
    throw;
  }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace gmplab::sim
