#pragma once

// A discrete-event simulation of threads on a multicore.
//
// Each thread is a fiber with a clock of its own, and all share one host thread. A platform call
// first lets every thread that is behind the caller catch up (`enter`), then acts, and then moves
// the caller's clock on by what the call cost. So whatever threads share is touched in the order
// of virtual time. When no thread is due, time jumps to the next event.
//
// If every call let the others catch up, switching between threads would take most of the host's
// time. Most calls need not. Another thread can affect a cache hit only by taking the line away,
// and that takes about one transfer of a line. So while a thread only hits in its own cache, it
// may run that far ahead of the others (`enter_ahead`).
//
// Between platform calls the program is *metered*: the compiler makes it report each basic block
// and each access to memory (hooks/), and their time adds up in `Meter`. Plain code may run further
// ahead still. It is suspended only at the start of a block, so `++count` is never cut in two.
//
// This class keeps time and switches threads. It is built from the folders beside it: kernel/ gives
// out CPUs, memory/ prices accesses, network/ holds sockets, and model/ has the costs. The files in
// calls/ and hooks/ are built on top of it.

#include <cerrno>
#include <cstdint>
#include <deque>
#include <gmplab/platform/machine.hpp>
#include <gmplab/platform/thread.hpp>
#include <limits>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "platform/sim/kernel/agenda.hpp"
#include "platform/sim/kernel/fiber.hpp"
#include "platform/sim/kernel/futexes.hpp"
#include "platform/sim/kernel/interrupts.hpp"
#include "platform/sim/kernel/kernel.hpp"
#include "platform/sim/kernel/watchers.hpp"
#include "platform/sim/memory/heap.hpp"
#include "platform/sim/memory/large_blocks.hpp"
#include "platform/sim/memory/memory.hpp"
#include "platform/sim/model/chance.hpp"
#include "platform/sim/model/layout.hpp"
#include "platform/sim/model/model.hpp"
#include "platform/sim/model/predictor.hpp"
#include "platform/sim/network/loopback_network.hpp"

namespace gmplab::sim {

/// What the running thread has done since it last left the simulator, and how far it may go on
/// without coming back. All times count from its clock.
struct Meter {
  Fine spent = 0;
  /// Until then plain code need not let other threads catch up.
  Fine plain_limit = 0;
  /// The same for atomics that hit. It is negative inside the simulator.
  Fine atomic_limit = -1;
  Fine stores_done = 0;
  /// The costs of code at the thread's pace.
  Model::Code code{};
  Caches::View view{};
  std::uint64_t blocks = 0;
  std::uint64_t mispredictions = 0;
  double pace = 0;
};

class Simulation {
 public:
  class Call;
  using Program = platform::Machine::Program;

  /// The simulation that the caller is a thread of. Null outside a run, and in `Program::at_rest`
  /// and `Program::stalled`, where platform calls are free.
  static Simulation* live() { return live_here; }
  /// Like `live`, but not null in `Program::at_rest` and `Program::stalled` either.
  static Simulation* present() { return present_here; }

  /// Like `live`, but null in the simulator itself and in an `Unmetered` scope.
  static Simulation* seeing() { return seeing_here; }
  /// Like `seeing`, but also null on a machine whose code is free.
  static Simulation* metered() { return metered_here; }
  /// Returns what was set before.
  static bool set_metered(bool on) {
    Simulation* const machine = on ? live_here : nullptr;
    metered_here = machine != nullptr && machine->model.code_is_metered ? machine : nullptr;
    return std::exchange(seeing_here, machine) != nullptr;
  }

  /// `outside` is empty, or what `Layout::outside_ids` gave.
  Simulation(const Topology& topology, const CpuSet& outside, const Settings& settings,
             std::uint64_t seed);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation();

  void run(const Program& program);
  std::map<std::string, std::uint64_t> counters() const;

  /// The calling thread; in `at_rest` and `stalled`, the one that ran last.
  Fiber& self() const { return *running_; }
  /// Whether that thread is on a CPU outside the machine.
  bool is_outside() const { return layout.is_outside(running_->cpu); }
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
  /// buffered stores either. It needs no `Call`.
  bool may_go_on() const { return meter.spent < meter.atomic_limit && events_ + 1 < intervene_at_; }
  /// The fast path for a caller that `may_go_on`: counts a call that affects no other thread.
  void go_on(Fine time) {
    ++events_;
    meter.spent += time;
  }

  /// Lets time pass until the caller's clock.
  Fiber& catch_up() {
    Fiber& caller = *running_;
    if (caller.clock >= agenda_.horizon()) suspend();
    now_ = caller.clock;
    return caller;
  }

  /// For a long stretch of plain accesses: lets other threads catch up if they are far behind.
  void keep_near() {
    if (running_->clock - Model::plain_lead >= agenda_.horizon()) catch_up();
  }

  /// The caller uses this much CPU time.
  void spend(Tick time) {
    running_->clock = after(running_->clock, time);
    catch_up();
  }

  /// The caller computes for `work`, as timed on a fastest core that is not shared. It may stop
  /// early, and does so if the line of `word` is written. Returns the work that is left.
  Tick compute(Tick work, const void* word = nullptr);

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
  /// Makes a blocked or held thread runnable, as if the call were made `delay` from now.
  void wake(Fiber& thread, Tick delay = 0);
  /// Stops another thread where it is, until `wake`.
  void hold(Fiber& thread);

  /// The caller busy-waits until `until`, or until the line of `word` is written. Unless `until` is
  /// a `deadline`, it is postponed by any time for which the kernel takes the caller's CPU away.
  /// `word` may be null.
  void watch(const void* word, Tick until, bool deadline);
  /// The caller has used a line. A write ends the busy-waits of the threads that watch it.
  void publish(Line& line, Access access) {
    if (access == Access::write && line.watchers != 0) alert_watchers(line);
  }

  /// Whether an access of the caller's needs nothing but its own time.
  [[gnu::always_inline]] bool hits(const void* address, Access access) const {
    return memory.hits(address, meter.view, access, now_);
  }
  /// The caller makes a plain access. No other thread runs meanwhile.
  void use(const void* address, Access access) {
    if (memory.is_thread_local(address)) [[unlikely]] {
      running_->relies_on_thread_locals |=
          address != static_cast<const void*>(&platform::thread_slots.value_move) &&
          address != &platform::thread_slots.company_visits;
      return;
    }
    publish(memory.use(*running_, address, access), access);
  }
  /// The same for many bytes, whose misses overlap. Other threads may run after each whole page.
  void use(const void* start, std::size_t bytes, Access access);

  /// Ends the run as a stall, because the caller has asked for what the model cannot do.
  /// `Program::stalled` then finds the caller's word in `platform::thread_word`.
  [[noreturn]] void refuse(std::string reason);

  /// Makes the caller's buffered stores visible.
  void drain() {
    while (!running_->buffer.empty()) commit_oldest_store();
  }
  /// The same for every thread.
  void drain_all();

  void add_resident(std::int64_t bytes);
  std::int64_t resident() const { return resident_; }
  /// The peak of the current run, or else of the last run on this host thread.
  static std::int64_t peak_resident() { return peak_resident_here; }

  Meter meter;
  const Model model;
  const Layout layout;
  Chance chance;
  Memory memory;
  Heap heap{memory, chance};
  LargeBlocks large_blocks{memory};
  Predictor predictor;
  Futexes futexes;
  Kernel kernel;
  Interrupts interrupts;
  LoopbackNetwork network;

  /// Of a static variable, while it runs, with whether the code around it is metered.
  struct Initialiser {
    const void* guard;
    bool was_metered;
  };
  std::vector<Initialiser> initialisers;

 private:
  static core::Context& start(void* fiber);

  void count_event() {
    running_->relies_on_thread_locals = false;
    if (running_->clock >= running_->next_interrupt) [[unlikely]] {
      running_->clock = after(running_->clock, interrupts.take(*running_));
    }
    if (++events_ >= intervene_at_) [[unlikely]] {
      intervene();
    }
  }

  void intervene();
  [[noreturn]] void give_up(std::string reason);
  Fiber* next_to_run();
  void hand_over(core::Context& from, core::Context& to);
  void run_kernel(Fiber& thread);
  [[noreturn]] void stall(const Program& program, const std::string& reason);
  void set_resting(Fiber& thread, bool resting);
  void leave();
  void commit_oldest_store();
  void alert_watchers(Line& line);

  static inline constinit thread_local Simulation* live_here = nullptr;
  static inline constinit thread_local Simulation* seeing_here = nullptr;
  static inline constinit thread_local Simulation* metered_here = nullptr;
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
  bool is_inside_ = true;  // Whether the running thread is in a `Call`.
  std::string reason_to_stop_;
  void* word_of_refused_thread_ = nullptr;
  Watchers watchers_;
  std::int64_t resident_ = 0;

  core::Context host_;
  int& errno_ = errno;                               // Finding it is a call into the C library.
  std::pmr::monotonic_buffer_resource for_threads_;  // Keeps them on few of the host's pages.
  std::pmr::deque<std::optional<Fiber>> threads_{&for_threads_};  // By number.
  std::vector<std::size_t> free_numbers_;
};

/// Spans every call from the program into the simulator, and points to the live simulation, if
/// there is one. It brings the caller's clock up to date. It also stops the meter, since the linker
/// may have given the simulator the program's copy of a template, with the hooks in it.
class Simulation::Call {
 public:
  /// The simulator frees memory too, at moments that depend on the host. So the allocator's calls
  /// leave the clock alone when they come from inside another.
  enum class By : std::uint8_t { program, allocator };

  explicit Call(By by = By::program)
      : machine_(live_here),
        seeing_(std::exchange(seeing_here, nullptr)),
        metered_(std::exchange(metered_here, nullptr)) {
    if (machine_ == nullptr) return;
    is_nested_ = std::exchange(machine_->is_inside_, true);
    if (is_nested_ && by == By::allocator) return;
    machine_->running_->clock += take_ticks(machine_->meter.spent);
    machine_->meter.atomic_limit = -1;
    machine_->meter.stores_done = 0;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (!is_nested_) machine_->leave();
    seeing_here = seeing_;
    metered_here = metered_;
  }

  explicit operator bool() const { return machine_ != nullptr; }
  Simulation& operator*() const { return *machine_; }
  Simulation* operator->() const { return machine_; }
  /// Whether the code that made the call is metered.
  bool is_metered() const { return metered_ != nullptr; }
  /// Whether that code is outside any `Unmetered` scope.
  bool is_seen() const { return seeing_ != nullptr; }

 private:
  Simulation* machine_;
  Simulation* seeing_;
  Simulation* metered_;
  bool is_nested_ = true;
};

/// Sets the meter for the running thread, which goes back to the program.
inline void Simulation::leave() {
  constexpr Tick longest = 1'000'000;
  const Fiber& caller = *running_;
  const Tick ahead = std::clamp(agenda_.horizon() - caller.clock, -longest, longest);
  meter.atomic_limit = fine(ahead + lead_);
  meter.plain_limit =
      fine(ahead + (caller.clock < caller.in_step_until ? lead_ : Model::plain_lead));
  if (caller.relies_on_thread_locals) meter.plain_limit = std::numeric_limits<Fine>::max();
  meter.stores_done = fine(std::max<Tick>(caller.stores_done - caller.clock, 0));
  if (caller.pace != meter.pace) [[unlikely]] {
    meter.pace = caller.pace;
    meter.code = model.code.at(caller.pace);
  }
  meter.view = memory.view(caller.cpu);
  is_inside_ = false;
}

}  // namespace gmplab::sim
