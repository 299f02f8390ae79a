// All simulated threads share one thread of the host. If one of them waited for another in the
// host's kernel, it would wait for ever, and a real sleep would take no simulated time. So each of
// these calls ends the run, with its name and what to use in its place. Only a std::mutex waits in
// simulated time, since a forced stop can make Gs compete for one that they otherwise never would.

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cerrno>
#include <gmplab/platform/sim.hpp>
#include <string>
#include <unordered_map>

#include "platform/sim/calls/system_call.hpp"
#include "platform/sim/hooks/wrap.hpp"

namespace gmplab::sim {

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_pthread_mutex_trylock(void* lock);
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_pthread_mutex_unlock(void* lock);

namespace {

void refuse_in_a_run(const char* call, const char* remedy) {
  if (const Simulation::Call machine; machine) {
    machine->refuse(std::string("the program uses ") + call +
                    ", which a simulated machine cannot serve. Use " + remedy);
  }
}

/// A lock that is free costs what its two atomic updates do. They leave its word as it is.
void charge_for_lock(void* lock) {
  if (Simulation::seeing() == nullptr) return;
  for (int update = 0; update < 2; ++update) Words<std::uint32_t>::update(lock, Change::add, 0);
}

int lock_or_refuse(void* lock, int (*try_lock)(void*), const char* call, const char* remedy) {
  charge_for_lock(lock);
  const int error = try_lock(lock);
  if (error == EBUSY) refuse_in_a_run(call, remedy);
  return error;
}

int try_mutex(void* lock) {
  auto* const mutex = static_cast<pthread_mutex_t*>(lock);
  const int error = __real_pthread_mutex_trylock(lock);
  if (error != 0 || mutex->__data.__count == 0) return error;
  // To the host, every simulated thread is the owner of a recursive mutex.
  const Simulation::Call machine;
  thread_local std::unordered_map<const void*, const Fiber*> owners;
  if (mutex->__data.__count > 1 && owners[lock] != &machine->self()) {
    __real_pthread_mutex_unlock(mutex);
    return EBUSY;
  }
  owners[lock] = &machine->self();
  return 0;
}

/// Sleeps until the next unlock, unless there has been one by the time that the kernel looks.
int wait_for_mutex(void* lock) {
  const Simulation::Call machine;
  Fiber& caller = enter_kernel(*machine, machine->model.kernel.call);
  const int error = try_mutex(lock);
  if (error != EBUSY) return error;
  machine->futexes.add_waiter(caller, lock);
  machine->block(no_tick);
  return EBUSY;
}

/// A file, or a pipe that has data, is read at once. So only a call that would block is refused.
void refuse_if_empty(int descriptor) {
  pollfd ready{.fd = descriptor, .events = POLLIN, .revents = 0};
  if (Simulation::live() == nullptr || (fcntl(descriptor, F_GETFL) & O_NONBLOCK) != 0) return;
  constexpr timespec at_once{};
  if (ppoll(&ready, 1, &at_once, nullptr) == 0) {
    refuse_in_a_run("a read that waits for a real pipe or socket", "gmplab::net or gmplab::Chan");
  }
}

constexpr const char* held_shared_mutex = "a std::shared_mutex that another thread holds";
constexpr const char* thread = "std::thread or pthread_create";
constexpr const char* condition = "std::condition_variable";
constexpr const char* real_sleep = "std::this_thread::sleep_for or another real sleep";
constexpr const char* real_poll = "poll, select or epoll_wait";
constexpr const char* for_thread = "gmplab::go or gmplab::OutsideThread";
constexpr const char* for_sleep = "gmplab::sleep_for or gmplab::block_thread";

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, google-runtime-int)
GMPLAB_WRAP(pthread_mutex_lock, int, (void* lock)) {
  if (Simulation::live() == nullptr) return __real_pthread_mutex_lock(lock);
  charge_for_lock(lock);
  int error = try_mutex(lock);
  while (error == EBUSY) error = wait_for_mutex(lock);
  return error;
}

GMPLAB_WRAP(pthread_mutex_unlock, int, (void* lock)) {
  const int error = __real_pthread_mutex_unlock(lock);
  if (const Simulation::Call machine; machine && machine->futexes.has_waiter(lock)) {
    platform::futex_wake(*static_cast<const platform::Atomic<std::uint32_t>*>(lock));
  }
  return error;
}

GMPLAB_WRAP(pthread_mutex_trylock, int, (void* lock)) {
  if (Simulation::live() == nullptr) return __real_pthread_mutex_trylock(lock);
  charge_for_lock(lock);
  return try_mutex(lock);
}

GMPLAB_WRAP(pthread_rwlock_rdlock, int, (void* lock)) {
  if (Simulation::live() == nullptr) return __real_pthread_rwlock_rdlock(lock);
  const auto attempt = [](void* rw) {
    return pthread_rwlock_tryrdlock(static_cast<pthread_rwlock_t*>(rw));
  };
  return lock_or_refuse(lock, attempt, held_shared_mutex, "gmplab::RWMutex");
}

GMPLAB_WRAP(pthread_rwlock_wrlock, int, (void* lock)) {
  if (Simulation::live() == nullptr) return __real_pthread_rwlock_wrlock(lock);
  const auto attempt = [](void* rw) {
    return pthread_rwlock_trywrlock(static_cast<pthread_rwlock_t*>(rw));
  };
  return lock_or_refuse(lock, attempt, held_shared_mutex, "gmplab::RWMutex");
}

GMPLAB_WRAP(syscall, long, (long number, long a, long b, long c, long d, long e, long f)) {
  const long operation = b & FUTEX_CMD_MASK & 0xff;
  if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET)) {
    refuse_in_a_run("a futex, as std::atomic::wait, std::latch and std::barrier do",
                    "gmplab::WaitGroup or gmplab::Semaphore");
  }
  return __real_syscall(number, a, b, c, d, e, f);
}

// Each of these takes at most six words, and all of them in registers.
#define GMPLAB_REFUSE_IF_EMPTY(name)                                         \
  GMPLAB_WRAP(name, long, (int a, long b, long c, long d, long e, long f)) { \
    refuse_if_empty(a);                                                      \
    return __real_##name(a, b, c, d, e, f);                                  \
  }
#define GMPLAB_REFUSE(name, call, remedy)                                     \
  GMPLAB_WRAP(name, long, (long a, long b, long c, long d, long e, long f)) { \
    refuse_in_a_run(call, remedy);                                            \
    return __real_##name(a, b, c, d, e, f);                                   \
  }
// clang-format off
GMPLAB_REFUSE(pthread_create, thread, for_thread)
GMPLAB_REFUSE(pthread_join, thread, for_thread)
GMPLAB_REFUSE(_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE, thread, for_thread)
GMPLAB_REFUSE(_ZNSt6thread4joinEv, thread, for_thread)
GMPLAB_REFUSE(pthread_cond_wait, condition, "gmplab::Cond")
GMPLAB_REFUSE(pthread_cond_timedwait, condition, "gmplab::Cond")
GMPLAB_REFUSE(pthread_cond_clockwait, condition, "gmplab::Cond")
GMPLAB_REFUSE(_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE, condition, "gmplab::Cond")
GMPLAB_REFUSE(_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE, "std::future", "gmplab::Chan")
GMPLAB_REFUSE(_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE, "std::future", "gmplab::Chan")
GMPLAB_REFUSE(pthread_mutex_timedlock, "std::timed_mutex", "gmplab::Mutex")
GMPLAB_REFUSE(pthread_mutex_clocklock, "std::timed_mutex", "gmplab::Mutex")
GMPLAB_REFUSE(pthread_spin_lock, "pthread_spin_lock", "gmplab::Mutex")
GMPLAB_REFUSE(pthread_barrier_wait, "pthread_barrier_wait", "gmplab::WaitGroup")
GMPLAB_REFUSE(sem_wait, "sem_wait", "gmplab::Semaphore")
GMPLAB_REFUSE(nanosleep, real_sleep, for_sleep)
GMPLAB_REFUSE(clock_nanosleep, real_sleep, for_sleep)
GMPLAB_REFUSE(usleep, real_sleep, for_sleep)
GMPLAB_REFUSE(sleep, real_sleep, for_sleep)
GMPLAB_REFUSE(poll, real_poll, "gmplab::net")
GMPLAB_REFUSE(select, real_poll, "gmplab::net")
GMPLAB_REFUSE(epoll_wait, real_poll, "gmplab::net")
GMPLAB_REFUSE_IF_EMPTY(read)
GMPLAB_REFUSE_IF_EMPTY(recv)
GMPLAB_REFUSE_IF_EMPTY(accept)
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, google-runtime-int)

}  // namespace gmplab::sim
