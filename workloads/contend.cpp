// One G on each P does one small operation on shared memory, over and over and with no work in
// between. It measures the machine and not the scheduler, so the Gs keep their Ps throughout.

#include <array>
#include <atomic>
#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>
#include <mutex>
#include <numeric>
#include <vector>

#include "start_together.hpp"

namespace gmplab::workload {
namespace {

/// Two lines, since some CPUs fetch lines in pairs.
template <class T>
struct alignas(2 * platform::cache_line) Apart {
  T value{};
};

/// Serves in the order of arrival, and spins with no pause.
class TicketLock {
 public:
  void lock() {
    const std::uint64_t ticket = next_.fetch_add(1);
    while (serving_.load(std::memory_order_acquire) != ticket) continue;
  }
  void unlock() { serving_.store(serving_.load() + 1, std::memory_order_release); }

 private:
  std::atomic<std::uint64_t> next_{0};
  std::atomic<std::uint64_t> serving_{0};
};

/// The lock with three states of Drepper's "Futexes Are Tricky". It never spins.
class FutexLock {
 public:
  void lock() {
    std::uint32_t seen = open;
    if (state_.compare_exchange_strong(seen, held)) return;
    if (seen != wanted) seen = state_.exchange(wanted);
    for (; seen != open; seen = state_.exchange(wanted)) platform::futex_wait(state_, wanted);
  }
  void unlock() {
    if (state_.fetch_sub(1) == held) return;
    state_.store(open, std::memory_order_release);
    platform::futex_wake(state_);
  }

 private:
  static constexpr std::uint32_t open = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t wanted = 2;

  Atomic<std::uint32_t> state_{open};
};

/// As `pthread_spin_lock` is on x86-64: one update, then reads with a pause until the lock is open.
class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true, std::memory_order_acquire)) {
      do {
        platform::pause(1);
      } while (is_held_.load(std::memory_order_relaxed));
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

/// A queue behind a spin lock, in which a try that finds it full or empty fails.
class LockedRing {
 public:
  bool try_push(std::uint32_t value) {
    const std::lock_guard held(lock_.value);
    if (pushed_.value - popped_.value == slots_.size()) return false;
    slot(pushed_.value++) = value;
    return true;
  }
  /// 0 if it is empty.
  std::uint32_t try_pop() {
    const std::lock_guard held(lock_.value);
    return pushed_.value == popped_.value ? 0 : slot(popped_.value++);
  }
  std::uint64_t popped() const { return popped_.value; }

 private:
  static constexpr std::size_t size = 65'536;

  /// As in the queue that was measured, successive messages lie on different cache lines: each
  /// square of 16 lines with 16 slots is filled column by column.
  std::uint32_t& slot(std::uint64_t message) {
    constexpr std::size_t side = platform::cache_line / sizeof(std::uint32_t);
    const std::size_t square = message % size / (side * side);
    return slots_[(square * side + message % side) * side + message / side % side];
  }

  Apart<SpinLock> lock_;
  Apart<std::uint64_t> pushed_;
  Apart<std::uint64_t> popped_;
  std::array<std::uint32_t, size> slots_{};
};

class Contend : public Workload {
 public:
  explicit Contend(const Setup& setup)
      : operation_(setup.settings.text("operation")),
        duration_(setup.settings.duration("duration")),
        done_(operation_ == "ring" ? std::max(setup.procs, 2) : setup.procs) {}

  void run() override {
    std::atomic<std::uint64_t>& word = word_.value;
    if (operation_ == "add") repeat([&](int /*g*/) { return word.fetch_add(1), 1; });
    if (operation_ == "cas") {
      repeat([&](int /*g*/) {
        std::uint64_t seen = word.load();
        while (!word.compare_exchange_weak(seen, seen + 1)) continue;
        return 1;
      });
    }
    if (operation_ == "ticket-lock") count_under<TicketLock>();
    if (operation_ == "futex-lock") count_under<FutexLock>();
    if (operation_ == "ring") pass_through_ring();
    if (operation_ == "false-sharing") count_side_by_side();
  }

  void report(Report& report) const override {
    report.ops = std::reduce(done_.begin(), done_.end());
    report.check("lost", report.ops - static_cast<std::int64_t>(word_.value.load()), 0);
    if (report.ops == 0) return;
    report.metrics["op_ns"] = static_cast<double>(taken_.count()) / static_cast<double>(report.ops);
  }

 private:
  /// `operation` takes the G's number, and returns how many operations it has completed.
  template <class Operation>
  void repeat(Operation operation) {
    constexpr int between_looks_at_the_clock = 256;
    Apart<std::atomic<Time>> ended{never};
    const Time began = start_together(std::ssize(done_), [&](int g) {
      const Time deadline = Clock::now() + duration_;
      std::int64_t done = 0;
      for (int tries = 1; ended.value.load(std::memory_order_relaxed) == never; ++tries) {
        done += operation(g);
        if (tries % between_looks_at_the_clock == 0 && Clock::now() > deadline) {
          ended.value.store(Clock::now());
        }
      }
      done_[g] = done;
    });
    taken_ = ended.value.load() - began;
  }

  template <class Lock>
  void count_under() {
    Apart<Lock> lock;
    Apart<std::uint64_t> count;
    repeat([&](int /*g*/) {
      const std::lock_guard held(lock.value);
      ++count.value;
      return 1;
    });
    word_.value = count.value;
  }

  /// Every other G produces. An operation is a message that has been received.
  void pass_through_ring() {
    const auto ring = std::make_unique<LockedRing>();
    repeat([&](int g) { return g % 2 == 0 ? (ring->try_push(1), 0) : ring->try_pop(); });
    word_.value = ring->popped();
  }

  /// Each G adds to a word of its own, and eight of those lie on a line.
  void count_side_by_side() {
    constexpr int in_a_line = platform::cache_line / sizeof(std::uint64_t);
    std::vector<Apart<std::array<std::atomic<std::uint64_t>, in_a_line>>> lines(
        done_.size() / in_a_line + 1);
    repeat([&](int g) { return lines[g / in_a_line].value[g % in_a_line].fetch_add(1), 1; });
    for (const auto& line : lines) {
      for (const auto& count : line.value) word_.value += count;
    }
  }

  std::string operation_;
  Duration duration_;
  Duration taken_{0};
  std::vector<std::int64_t> done_;
  Apart<std::atomic<std::uint64_t>> word_;
};

const Register<Contend> registered(
    "contend", "Every P repeats one operation on shared memory: the machine under contention",
    {Parameter::choice(
         "operation", {"add", "cas", "ticket-lock", "futex-lock", "ring", "false-sharing"},
         "An atomic add; a compare-and-swap loop; an increment under one of two locks; "
         "a message through a locked ring; or an add beside the others' words"),
     Parameter::duration("duration", "5ms", "1us", "1s", "For how long they go on")});

}  // namespace
}  // namespace gmplab::workload
