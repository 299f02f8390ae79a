#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <gmplab/platform/thread.hpp>
#include <mutex>
#include <new>
#include <string_view>
#include <utility>

#include "platform/linux/affinity.hpp"
#include "platform/linux/signal_stack.hpp"
#include "platform/native/hold.hpp"

[[gnu::used]] constinit thread_local void* gmplab_thread_word = nullptr;

namespace gmplab::platform {

struct Thread::Handle {
  static void* run(void* argument) noexcept {
    Handle& self = *static_cast<Handle*>(argument);
    const SignalStack::Use use(self.signal_stack);
    self.kernel_id = gettid();
    self.hold.accept_on_this_thread();
    std::exchange(self.body, nullptr)();
    const std::lock_guard held(self.mutex);
    self.ended = true;
    return nullptr;
  }

  /// Returns an error number. The C library binds the thread before it lets it run.
  int create(const CpuSet& cpus) {
    const AffinityMask mask(cpus);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, mask.bytes(), mask.data());
    const std::lock_guard held(mutex);
    int error = pthread_create(&id, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    // The CPUs may be offline, or a sandbox may forbid binding. Then the thread runs unbound.
    if (error != 0 && error != EAGAIN) error = pthread_create(&id, nullptr, run, this);
    return error;
  }

  std::function<void()> body;
  SignalStack signal_stack;
  Hold hold;
  pid_t kernel_id = 0;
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
  const std::lock_guard held(handle_->mutex);
  if (!handle_->ended) pthread_setaffinity_np(handle_->id, mask.bytes(), mask.data());
}

void Thread::join() {
  if (!handle_) return;
  pthread_join(handle_->id, nullptr);
  handle_.reset();
}

Duration Thread::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  const std::lock_guard held(handle_->mutex);
  if (pthread_getcpuclockid(handle_->id, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

bool Thread::is_runnable() const {
  std::array<char, 64> text{};
  fmt::format_to(text.data(), "/proc/self/task/{}/stat", handle_->kernel_id);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) {  // There is no /proc, or the process has run out of descriptors.
    const Duration before = cpu_time();
    sleep(std::chrono::microseconds(50));
    return cpu_time() != before;
  }
  const ssize_t length = read(file, text.data(), text.size());
  close(file);
  // The line begins "ID (NAME) STATE", and a name has at most 15 characters of any kind.
  const std::string_view line(text.data(), std::max<ssize_t>(length, 0));
  const std::size_t end_of_name = line.rfind(')');
  return end_of_name == std::string_view::npos || line.substr(end_of_name).starts_with(") R");
}

void Thread::hold_while(const Atomic<std::uint32_t>& word, std::uint32_t value) {
  const std::lock_guard held(handle_->mutex);
  handle_->hold.request(handle_->id, word, value);
}

void bind(const CpuSet& cpus) {
  const AffinityMask mask(cpus);
  pthread_setaffinity_np(pthread_self(), mask.bytes(), mask.data());
}

CpuSet binding() { return AffinityMask::of_this_thread().cpus(); }

[[gnu::noinline]] void set_thread_word(void* word) noexcept { gmplab_thread_word = word; }

}  // namespace gmplab::platform
