#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/sim/kernel/agenda.hpp"
#include "platform/sim/kernel/fiber.hpp"
#include "platform/sim/kernel/quota.hpp"
#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"

namespace gmplab::sim {

/// A plain operating-system scheduler: it decides which thread has which CPU.
///
/// A runnable thread takes an idle CPU if it may use one: a whole idle core before an SMT sibling,
/// a fast core before a slow one, and the nearest to where it last ran. Otherwise it joins the
/// shortest queue, and the threads of a queue take turns of one slice. A CPU that falls idle takes
/// a thread from the longest queue. A thread that sleeps more than it runs, as sysmon does, goes
/// ahead of a busy one when it wakes.
/// A busy thread that shares its core, or has a slow one, soon moves to a better one that falls
/// idle.
///
/// The kernel also keeps each running thread's `pace`, which changes as its SMT siblings come and
/// go. And it *throttles* a thread whose CPU can get no more of the process's `Quota`.
///
/// The thread that a call names must be suspended. The call puts its next event in the agenda.
class Kernel {
 public:
  /// The agenda's event of this number is the kernel's own, at which to call `on_timer`.
  static constexpr std::size_t timer = 0;

  Kernel(const Layout& layout, const Model& model, Agenda& agenda);

  /// A blocked thread has become runnable.
  void admit(Fiber& thread, Tick now);
  /// A running thread blocks or ends.
  void withdraw(Fiber& thread, Tick now);
  /// Takes a runnable thread off its CPU or its queue, wherever it is in its code.
  void hold(Fiber& thread, Tick now);
  void release(Fiber& thread, Tick now);
  /// The thread that has this CPU goes to the back of its queue, if anyone is in it.
  void rotate(int cpu, Tick now);
  /// Sets the CPUs that a thread may use, and moves it if it is on another.
  void confine(Fiber& thread, std::vector<int> allowed, Tick now);
  /// Enforces the quota, and moves threads to better cores.
  void on_timer(Tick now);

  /// Whether an SMT sibling of this busy CPU is busy too.
  bool shares_core(int cpu) const { return busy_in_core_[layout_[cpu].core] > 1; }

  /// Of the machine's own CPUs.
  Tick cpu_time(Tick now) const;
  void report(std::map<std::string, std::uint64_t>& counters) const;

 private:
  /// Linux looks at each timer tick, of which Debian's kernel has 250 in a second.
  static constexpr Tick balance_delay = 4'000'000;

  struct Processor {
    Fiber* running = nullptr;
    std::deque<Fiber*> queue;
    Tick idle_since = boot_tick;
  };

  std::optional<int> idle_cpu_for(const Fiber& thread) const;
  int shortest_queue_for(const Fiber& thread) const;
  void place(Fiber& thread, Tick now);
  /// Throttles the thread instead, if the CPU can get no quota.
  void give_cpu(Fiber& thread, int cpu, Tick now);
  void take_cpu(Fiber& thread, Tick now);
  void refill(int cpu, Tick now);
  void enqueue(Fiber& thread, int cpu, bool at_front, Tick now);
  void dequeue(Fiber& thread, Tick now);
  void arm_slice_timer(int cpu, Tick now);
  bool is_slow_or_shared(int cpu) const { return layout_[cpu].speed < 1 || shares_core(cpu); }
  void set_paces(int cpu, Tick now);
  bool has_quota(int cpu) const { return model_.quota.time > 0 && !layout_.is_outside(cpu); }
  void enforce_quota(Tick now);
  void throttle(Fiber& thread, int cpu, Tick now);
  void balance(Tick now);
  void arm_timer(Tick now);

  const Layout& layout_;
  const Model& model_;
  Agenda& agenda_;
  std::vector<Processor> cpus_;
  std::vector<int> busy_in_core_;
  /// How many threads began on each core and in each last-level cache.
  std::vector<int> born_in_core_;
  std::vector<int> born_in_cache_;
  Quota quota_;
  std::vector<Fiber*> throttled_;  // Oldest first.
  /// Whether the machine has SMT or slow cores, so that a move can speed a thread up.
  bool has_unlike_cpus_ = false;
  Tick balance_at_ = no_tick;
  int queued_ = 0;
  Tick cpu_time_ = 0;  // Of the turns that have ended.
  std::uint64_t switches_ = 0;
  std::uint64_t preemptions_ = 0;
  std::uint64_t migrations_ = 0;
  Tick throttled_time_ = 0;  // Of the threads that have been released.
};

}  // namespace gmplab::sim
