#pragma once

// A discrete-event simulation of threads on a multicore.
//
// Each thread is a fiber with a clock of its own, and all share one host thread. A platform call
// first lets every thread that is behind the caller catch up (`enter`), then acts, and then moves
// the caller's clock on by what the call cost. So whatever threads share is touched in the order
// of virtual time, and code between two platform calls takes no time at all. When no thread is
// due, time jumps to the next event.
//
// If every call let the others catch up, switching between threads would take most of the host's
// time. Most calls need not. Another thread can affect a cache hit only by taking the line away,
// and that takes at least one transfer of a line. So while a thread only hits in its own cache, it
// may run that far ahead of the others (`enter_ahead`).
//
// This class keeps time and switches threads. It is built from the folders beside it: kernel/ gives
// out CPUs, memory/ prices accesses, network/ holds sockets, and model/ has the costs. The files in
// calls/ implement the platform's calls on top of it.

#include <cerrno>
#include <cstdint>
#include <deque>
#include <gmplab/platform/machine.hpp>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include "platform/sim/kernel/agenda.hpp"
#include "platform/sim/kernel/fiber.hpp"
#include "platform/sim/kernel/futexes.hpp"
#include "platform/sim/kernel/kernel.hpp"
#include "platform/sim/memory/caches.hpp"
#include "platform/sim/memory/evictions.hpp"
#include "platform/sim/memory/page_faults.hpp"
#include "platform/sim/memory/regions.hpp"
#include "platform/sim/memory/stack_ages.hpp"
#include "platform/sim/model/chance.hpp"
#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"
#include "platform/sim/network/loopback_network.hpp"

namespace gmplab::sim {

class Simulation {
 public:
  using Program = platform::Machine::Program;

  /// The simulation that the caller is a thread of. Null outside a run, and in `Program::at_rest`
  /// and `Program::stalled`, where platform calls are free.
  static Simulation* live() { return live_here; }
  /// Like `live`, but not null in `Program::at_rest` and `Program::stalled` either.
  static Simulation* present() { return present_here; }

  Simulation(const Topology& topology, const Settings& settings, std::uint64_t seed);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  void run(const Program& program);
  std::map<std::string, std::uint64_t> counters() const;

  /// The calling thread; in `at_rest` and `stalled`, the one that ran last.
  Fiber& self() const { return *running_; }
  /// The time of the last event. After `enter` it is the caller's clock.
  Tick now() const { return now_; }

  /// Begins a platform call. On return no thread has anything to do before the caller's clock.
  Fiber& enter() {
    count_event();
    return catch_up();
  }

  /// Begins a call that other threads can affect only by taking a cache line from the caller. They
  /// may stay a little behind, so the call happens at the caller's clock, and `now` may be earlier.
  Fiber& enter_ahead() {
    count_event();
    Fiber& caller = *running_;
    if (caller.clock - lead_ >= agenda_.horizon()) suspend();
    return caller;
  }

  /// Whether `enter_ahead` would neither switch threads nor `intervene`. If so, the caller has no
  /// buffered stores either.
  bool may_go_on() const {
    return events_ + 1 < intervene_at_ && running_->clock - lead_ < agenda_.horizon();
  }
  /// The fast path for a caller that `may_go_on`: counts a call that affects no other thread.
  void go_on(Tick time) {
    ++events_;
    running_->clock += time;
  }

  /// Lets time pass until the caller's clock.
  Fiber& catch_up() {
    Fiber& caller = *running_;
    if (caller.clock >= agenda_.horizon()) suspend();
    now_ = caller.clock;
    return caller;
  }

  /// The caller uses this much CPU time.
  void spend(Tick time) {
    running_->clock = after(running_->clock, time);
    catch_up();
  }

  /// Runs other threads until it is the caller's turn, whatever its state now is.
  void suspend();
  /// Restarts the count of calls towards `machine.budget.events_per_dispatch`.
  void note_progress() { progress_at_ = events_; }

  /// The new thread becomes runnable at `when`. Throws std::bad_alloc.
  Fiber& create(std::function<void()> body, std::vector<int> allowed, Tick when);
  /// Forgets a thread that has ended.
  void destroy(Fiber& thread);

  /// The caller leaves its CPU until `until`, or until `wake`.
  void block(Tick until);
  /// Makes a blocked thread runnable, as if the call were made `delay` from now.
  void wake(Fiber& thread, Tick delay = 0);

  /// The caller busy-waits until `until`, or until the line of `word` is written. Unless `until` is
  /// a `deadline`, it is postponed by any time for which the kernel takes the caller's CPU away.
  void watch(const void* word, Tick until, bool deadline);
  /// The caller has written a line that it owns. Ends the busy-waits of threads that watch it.
  void publish(Line& line) {
    if (line.watchers != nullptr) alert_watchers(line);
  }

  /// The caller writes a line without waiting for it to arrive, as plain stores do.
  void write_behind(LineTable::Entry entry) {
    if (!entry.is_private_to(running_->cpu)) write_shared_line(entry);
  }
  /// Makes the caller's buffered stores visible.
  void drain() {
    while (!running_->buffer.empty()) commit_oldest_store();
  }

  void add_resident(std::int64_t bytes);
  std::int64_t resident() const { return resident_; }
  /// The peak of the current run, or else of the last run on this host thread.
  static std::int64_t peak_resident() { return peak_resident_here; }

  const Model model;
  const Layout layout;
  Chance chance;
  LineTable lines{now_};
  Caches caches;
  Evictions evictions;
  Regions regions;
  StackAges stacks;
  PageFaults faults;
  Futexes futexes;
  Kernel kernel;
  LoopbackNetwork network;

 private:
  static core::Context& start(void* fiber);

  void count_event() {
    if (++events_ >= intervene_at_) [[unlikely]] {
      intervene();
    }
  }

  void intervene();
  Fiber* next_to_run();
  void hand_over(core::Context& from, core::Context& to);
  void run_kernel(Fiber& thread);
  [[noreturn]] void stall(const Program& program, const std::string& reason);
  void set_resting(Fiber& thread, bool resting);
  void write_shared_line(LineTable::Entry entry);
  void claim(Line& line);
  void commit_oldest_store();
  void alert_watchers(Line& line);

  static inline constinit thread_local Simulation* live_here = nullptr;
  static inline constinit thread_local Simulation* present_here = nullptr;
  static inline constinit thread_local std::int64_t peak_resident_here = 0;

  Agenda agenda_;
  Fiber* running_ = nullptr;
  Tick now_ = boot_tick;
  Tick lead_ = 0;  // How far the running thread may be ahead of the others.
  std::uint64_t events_ = 0;
  std::uint64_t progress_at_ = 0;
  std::uint64_t intervene_at_ = 0;
  int awake_ = 0;  // Threads that are neither resting nor ended.
  bool reports_rest_ = false;
  std::string out_of_budget_;
  std::int64_t resident_ = 0;

  core::Context host_;
  int& errno_ = errno;                               // Finding it is a call into the C library.
  std::pmr::monotonic_buffer_resource for_threads_;  // Keeps them on few of the host's pages.
  std::pmr::deque<std::optional<Fiber>> threads_{&for_threads_};  // By number.
  std::vector<std::size_t> free_numbers_;
};

}  // namespace gmplab::sim
