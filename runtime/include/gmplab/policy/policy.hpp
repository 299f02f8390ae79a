#pragma once

#include <array>
#include <cstdint>
#include <gmplab/go.hpp>
#include <gmplab/platform/cost.hpp>
#include <gmplab/random.hpp>
#include <gmplab/settings.hpp>
#include <gmplab/time.hpp>
#include <gmplab/topology.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

// What all six kinds of policy have in common. docs/guides/policies.md is the guide.

namespace gmplab::core {
struct Actor;
struct Scheduler;
}  // namespace gmplab::core

namespace gmplab::policy {

enum class Kind : std::uint8_t { placement, queue, steal, spin, handoff, preempt };

/// In the order in which a run builds them.
inline constexpr std::array kinds = {Kind::placement, Kind::queue,   Kind::steal,
                                     Kind::spin,      Kind::handoff, Kind::preempt};

constexpr std::string_view name_of(Kind kind) {
  constexpr std::array names = {"placement", "queue", "steal", "spin", "handoff", "preempt"};
  return names.at(static_cast<std::size_t>(kind));
}

/// What a policy knows of a G. A hook may use it until it returns; a queue, until the G leaves.
struct G {
  std::uint64_t id = 0;
  Time deadline = never;
  /// Kept only if a policy `measures_run_time`.
  Duration time_run{0};
  /// The policies' own; zero at spawn.
  std::uint64_t word = 0;
  /// For the queue that holds the G.
  G* link = nullptr;
  int priority = 0;
  /// The node where it first ran, unless the program gave one.
  std::int16_t home_node = none;
  std::int16_t last_p = none;
  /// The P that the program asked for.
  std::int16_t wanted_p = none;
  /// From 0 to `max_groups - 1`. A G inherits its group and its weight from its spawner.
  std::uint16_t group = 0;
  std::uint16_t weight = 1;
};

/// What other threads can see of the G that a P runs.
struct RunningG {
  enum class Turn : std::uint8_t {
    going_on,
    asked_to_stop,
    over,  ///< The G has left, and the P is choosing its next.
  };

  std::uint64_t id = 0;
  /// When the turn began.
  Time since;
  Time deadline = never;
  int priority = 0;
  int group = 0;
  Turn turn = Turn::going_on;
};

/// The scheduler, as the thread that calls a hook sees it. Other threads keep moving, so every
/// answer about them may be out of date. Asking costs what reading their memory costs.
class View {
 public:
  View(core::Actor& caller, int p) : caller_(caller), p_(p) {}

  /// The caller's P; `none` for sysmon, a tick, a foreign thread, or an M that has lost its P.
  /// The calls below take `none` for a P that has no Gs and is neither idle nor busy.
  int p() const { return p_; }
  /// The Ps that the run has now. They are numbered from 0.
  int procs() const;
  /// Those that new work can wake. A parked P is not idle.
  int idle_ps() const;
  int parked_ps() const;
  int spinning_ms() const;

  bool is_idle(int p) const;
  bool is_parked(int p) const;
  /// Whether the P is running a G that is not in a blocking call.
  bool is_busy(int p) const;
  /// The Gs in a P's next slot, local queue and inbox.
  int queued(int p) const;
  /// Those, and the G that it runs or holds in a blocking call.
  int backlog(int p) const;
  int queued_shared(int queue) const;
  /// Whether Gs wait in a P's own queues, or in a shared one that it is among the first to serve.
  bool has_work(int p) const;

  /// Only if a policy `measures_waits`: how long the oldest G in a P's own queues, or in a shared
  /// one, has been runnable. Zero if there is none.
  Duration oldest_wait(int p) const;
  Duration oldest_wait_shared(int queue) const;
  /// Only if a policy `watches_running_gs`. Empty if the P is out of work or in a blocking call.
  std::optional<RunningG> running(int p) const;

  /// For a steal policy's `victim`: the first P from number `p` on that was not idle when the pass
  /// began, or `none`. It skips many idle Ps in one step, and reads no other thread's memory.
  int first_not_idle(int p) const;

  /// For an unpinned P, these three go by the CPU where its M was last seen.
  int node_of(int p) const;
  Distance distance_to(int p) const;
  /// How fast the P's core computes, where the machine's fastest kind of core has 1.
  double speed_of(int p) const;
  /// The node that the caller is on.
  int node() const;

  Time now() const { return Clock::now(); }
  /// Seeded by the run, and the caller's alone.
  Random& random() const;

 private:
  core::Actor& caller_;
  int p_;
};

/// What a policy is built from. It does not outlive the constructor, but its topology does.
class Setup {
 public:
  /// This policy's parameters, without the kind: `settings.text("amount")`.
  Settings settings;
  /// Every setting of the run, by its full key, for a policy that cannot work beside some other.
  const Settings& mix;
  /// The most Ps that the run can have.
  int procs;
  const Topology& topology;
  /// Each P's CPUs. Empty if the Ps are unpinned, and for the placement policy itself.
  std::vector<CpuSet> placement;
  /// For `shared`.
  std::map<std::type_index, std::shared_ptr<void>>& commons;

  /// The run's one `T`, for policies that work together.
  template <class T>
  std::shared_ptr<T> shared() const {
    std::shared_ptr<void>& slot = commons[typeid(T)];
    if (!slot) slot = std::make_shared<T>();
    return std::static_pointer_cast<T>(slot);
  }

  /// The node that a P is pinned to, or `none` if it can move between nodes.
  int pinned_node(int p) const;
};

/// One `T` for each P, each on cache lines of its own. There is one more, at `none`, which all
/// callers without a P share.
template <class T>
class PerP {
 public:
  explicit PerP(int procs, const T& initial = {}) : slots_(procs + 1, Slot{initial}) {}

  T& operator[](int p) { return slots_[p - none].value; }
  const T& operator[](int p) const { return slots_[p - none].value; }
  int size() const { return static_cast<int>(slots_.size()) - 1; }

 private:
  struct alignas(platform::cache_line) Slot {
    T value;
  };
  std::vector<Slot> slots_;
};

/// Whether a P ever takes Gs from a queue. The core wakes only Ps that can help, prompt ones first.
enum class Reach : std::uint8_t { none, late, prompt };

/// Why a G is entering a queue.
enum class Reason : std::uint8_t {
  spawned,  ///< By `go`, or by a `Timer`, which a thread without a P may fire.
  woken,
  yielded,
  preempted,
  returned,      ///< Back from a blocking call, with no P to be had.
  submitted,     ///< From a foreign thread.
  moved,         ///< From one queue to another, in a batch. The queue policy is not asked again.
  polled,        ///< Its socket or pipe is ready.
  stepped_back,  ///< It has handed a lock to a G, or spawned one, that should run first.
  evicted,       ///< Its P has been parked, or taken out of the run.
};

/// Why a G left its P before its end.
enum class Stop : std::uint8_t { parked, yielded, preempted, blocked };

/// A way in which a policy lets a runnable G wait for ever, by design. `check` expects what some
/// policy of the run has declared, and fails on the rest.
enum class Waiver : std::uint8_t {
  behind_newer,    ///< Gs that keep coming overtake it.
  behind_urgent,   ///< Gs of higher priority or with earlier deadlines overtake it.
  behind_local,    ///< It is in a shared queue, and the Ps' own queues never empty.
  behind_running,  ///< A G never stops, or Gs pass one time slice round through the next slot.
  behind_call,     ///< A blocking call holds its P.
  beside_idle_p,   ///< Its P is busy, and an idle P may not take it or is not woken to.
};

/// How often a policy's `on_tick` is called, and on which thread.
struct TickPlan {
  /// A tick that comes late is not made up for.
  Duration period = forever;
  /// Whether a *dispatcher* makes the calls: a thread that spins on a CPU of its own, and keeps
  /// periods of less than a microsecond. Otherwise sysmon does, and sleeps in between.
  bool on_dispatcher = false;
};

class Actions;

/// Hooks run on many threads at once, but never two for one P. They must not block, and must not
/// call the program API. A constructor refuses a setup that cannot work by throwing BadInput.
class Policy {
 public:
  Policy() = default;
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  virtual void on_run(const View& /*view*/, G& /*g*/) {}
  virtual void on_stop(const View& /*view*/, G& /*g*/, Stop /*why*/) {}
  virtual void on_exit(const View& /*view*/, G& /*g*/) {}
  /// After a G, the P has found nothing in its sources. It steals or is idle until `on_run`.
  virtual void on_out_of_work(const View& /*view*/) {}

  /// Asked before the run. Ticks pause while every P is idle or parked.
  virtual TickPlan tick_plan() const { return {}; }
  /// One thread makes all the ticks of a run, while the Ps go on calling the other hooks.
  virtual void on_tick(const View& /*view*/, Actions& /*actions*/) {}

  /// Whether `View::oldest_wait` is needed. It costs two clock reads a dispatch.
  virtual bool measures_waits() const { return false; }
  /// Whether `View::running` is needed. It costs a clock read and some stores a dispatch.
  virtual bool watches_running_gs() const { return false; }
  /// Whether `G::time_run` is needed. It costs two clock reads a dispatch.
  virtual bool measures_run_time() const { return false; }
  /// Whether sysmon should make its rounds. If no policy says so, it only watches for stalls.
  virtual bool needs_sysmon() const { return false; }

  virtual std::vector<Waiver> waivers() const { return {}; }

  /// After the run: adds to the record's counters. The names get the kind as a prefix.
  virtual void report(std::map<std::string, std::uint64_t>& /*counters*/) const {}
};

}  // namespace gmplab::policy
