#pragma once

#include <gmplab/detail/baton.hpp>
#include <gmplab/detail/runtime_call.hpp>
#include <gmplab/platform/thread.hpp>

#include "scheduler/state/p.hpp"
#include "scheduler/state/spare_blocks.hpp"
#include "scheduler/state/ties.hpp"

namespace gmplab::core {

/// A P for an M to take, and what the M should do first. A sleeping M is woken with one.
struct Assignment {
  /// Null when the run is over.
  P* p = nullptr;
  /// A G to run first, if the queue policy assigns them.
  G* g = nullptr;
  /// Whether the waker has already counted the P as spinning.
  bool spinning = false;
  /// Whether the M comes from watching the timers, and so must fire those of every P that are due.
  bool for_timers = false;
  /// Whether the M comes from the poller, and brings Gs that are ready.
  bool polled = false;
};

/// The result of a search.
struct Found {
  explicit operator bool() const { return g != nullptr; }

  G* g = nullptr;
  /// A G from the next slot carries on the time slice of the G that put it there.
  bool inherits_slice = false;
};

/// Why a G leaves its M, and what is left to do about it.
struct Departure {
  enum class Kind : std::uint8_t {
    exit,
    park,
    await_baton,
    sleep,
    yield,
    step_back,  ///< It lets a G that it has just started or woken run first.
    preempt,
    halt,     ///< The world is being stopped.
    lost_p,   ///< It has come back from a blocking call, and no P is free.
    abandon,  ///< The run is over.
  };

  Kind kind;
  detail::Lock* lock = nullptr;        ///< For `park`: to be released.
  detail::Baton* baton = nullptr;      ///< For `await_baton`.
  detail::TimerNode* timer = nullptr;  ///< For `sleep`: to be armed,
  Time when = never;                   ///< for this time.
};

/// A thread of the machine. Only that thread uses its fields, except for the last group.
struct alignas(platform::cache_line) M : detail::ThreadStatus {
  /// The bits of `bell`.
  static constexpr std::uint32_t assigned = 1;
  static constexpr std::uint32_t look_again = 2;  ///< The watcher must work out its wait again.
  /// A `binding` to all the run's CPUs, where the Ps are pinned.
  static constexpr int unpinned = -2;

  M(Scheduler& scheduler, int id, Track::Kind kind = Track::Kind::m)
      : is_extra(kind == Track::Kind::outside), self(scheduler, nullptr, {kind, id}), id(id) {}

  Actor& actor() { return p != nullptr ? *p : self; }
  /// The P that the M has, whether or not it has noticed. It is for checks and reports.
  const P* real_p() const {
    const std::uint32_t stands_at = claim.peek() & ~Claim::asked;
    if (stands_at == Claim::granted) return assignment.p;
    return stands_at == Claim::none ? p : nullptr;
  }

  /// The P that it gave up last, or held as its blocking call began.
  P* last_p = nullptr;
  Context context;
  /// For its own stack to finish.
  Departure departure{};
  // These three are for an M that leaves a G without its own stack. See dispatch.hpp.
  /// The frame of that G, until the switch.
  Frame* left = nullptr;
  /// A G that it found there, and could not go straight to.
  Found found;
  /// Whether it searched nearby there, and found nothing.
  bool has_searched_nearby = false;
  /// How many calls of `lock_os_thread` its G has yet to undo.
  int thread_locks = 0;
  /// Where and when its blocking call began, if the handoff policy times calls.
  Site call_site{};
  Time call_began;

  /// See gmplab/detail/solo.hpp.
  bool is_in_company = false;
  bool spinning = false;
  Stopwatch spin_time;
  /// True from when it is woken until it finds a G.
  bool woken_for_work = false;
  /// True from when it gives up a pinned P until it has another, or other threads can find it.
  bool is_on_former_cpus = false;
  /// Whether it is an `ExtraM`.
  const bool is_extra;

  /// What it acts as while it has no P.
  Actor self;
  SpareBlocks blocks;
  platform::Thread thread;

  /// The M sleeps on this word. The waker writes the fields below, and then sets `assigned`.
  alignas(platform::cache_line) platform::Atomic<std::uint32_t> bell{0};
  Assignment assignment;
  /// An index into `Scheduler::bindings`, or `unpinned`; `none` until the thread has been started.
  int binding = none;
  const int id;
};

/// The M of an `OutsideThread`, like those that Go lends to threads of C code. It never has a P or
/// a G. It gives the thread an actor of its own, so that many can queue Gs at the same time.
struct ExtraM : M {
  ExtraM(Scheduler& scheduler, int id) : M(scheduler, id, Track::Kind::outside) {}

  /// The CPU that its thread has to itself, or `none`.
  int own_cpu = none;
  /// How long its thread has waited for the runtime's locks.
  Duration lock_wait{0};
};

/// The calling thread's M, or null. A G must ask again after every switch.
inline M* current_m() { return static_cast<M*>(detail::ThreadStatus::current()); }
inline void set_current_m(M* m) {
  platform::set_thread_word(static_cast<detail::ThreadStatus*>(m));
}

}  // namespace gmplab::core
