#include <pthread.h>
#include <sched.h>

#include <cerrno>
#include <gmplab/platform/thread.hpp>
#include <mutex>
#include <new>
#include <utility>

#include "platform/linux/affinity.hpp"
#include "platform/linux/signal_stack.hpp"

[[gnu::used]] constinit thread_local void* gmplab_thread_word = nullptr;

namespace gmplab::platform {

struct Thread::Handle {
  static void* run(void* argument) noexcept {
    Handle& self = *static_cast<Handle*>(argument);
    const SignalStack::Use use(self.signal_stack);
    std::exchange(self.body, nullptr)();
    const std::lock_guard hold(self.mutex);
    self.ended = true;
    return nullptr;
  }

  /// Returns an error number. The C library binds the thread before it lets it run.
  int create(const CpuSet& cpus) {
    const AffinityMask mask(cpus);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, mask.bytes(), mask.data());
    const std::lock_guard hold(mutex);
    int error = pthread_create(&id, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    // The CPUs may be offline, or a sandbox may forbid binding. Then the thread runs unbound.
    if (error != 0 && error != EAGAIN) error = pthread_create(&id, nullptr, run, this);
    return error;
  }

  std::function<void()> body;
  SignalStack signal_stack;
  /// Guards `id` and `ended`. Asked to bind a thread that has ended, glibc binds the caller.
  std::mutex mutex;
  pthread_t id{};
  bool ended = false;
};

Thread::Thread() = default;

Thread::~Thread() { join(); }

bool Thread::start(std::function<void()> body, const CpuSet& cpus) {
  const int saved = errno;
  try {
    handle_ = std::make_unique<Handle>();
    handle_->body = std::move(body);
    if (handle_->create(cpus) != 0) handle_.reset();
  } catch (const std::bad_alloc&) {
    handle_.reset();
  }
  errno = saved;
  return handle_ != nullptr;
}

void Thread::bind(const CpuSet& cpus) {
  const AffinityMask mask(cpus);
  const std::lock_guard hold(handle_->mutex);
  if (!handle_->ended) pthread_setaffinity_np(handle_->id, mask.bytes(), mask.data());
}

void Thread::join() {
  if (!handle_) return;
  pthread_join(handle_->id, nullptr);
  handle_.reset();
}

void bind(const CpuSet& cpus) {
  const AffinityMask mask(cpus);
  pthread_setaffinity_np(pthread_self(), mask.bytes(), mask.data());
}

CpuSet binding() { return AffinityMask::of_this_thread().cpus(); }

int current_cpu() { return sched_getcpu(); }

[[gnu::noinline]] void set_thread_word(void* word) noexcept { gmplab_thread_word = word; }

}  // namespace gmplab::platform
