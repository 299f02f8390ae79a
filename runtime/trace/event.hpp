#pragma once

#include <array>
#include <cstdint>
#include <gmplab/time.hpp>

namespace gmplab::core {

/// What a P's time goes to. docs/guides/time-split.md defines each.
enum class Activity : std::uint8_t {
  running,
  scheduling,
  searching,
  lock_wait,
  blocked,
  collector,
  idle,
  retired,  ///< It is not one of the run's Ps for now, so its time is in no split.
};

inline constexpr std::array activity_names = {"running", "scheduling", "searching", "lock_wait",
                                              "blocked", "collector",  "idle"};

/// Who an event happened to. An M has a track of its own, but acts as the P that it holds.
struct Track {
  enum class Kind : std::uint8_t { p, m, sysmon, outside };

  Kind kind : 8 = Kind::p;
  int index : 24 = 0;
};

/// A dispatcher is a second thread that, like sysmon, looks after the Ps and holds none.
inline constexpr Track dispatcher_track = {Track::Kind::sysmon, 1};

struct Event {
  /// Each kind lists the fields that it uses.
  enum class Kind : std::uint8_t {
    none,
    turned,         ///< A P took up the Activity in `detail`, after the one in `number`.
    readied,        ///< `g` became runnable, for the policy::Reason in `detail`.
    queued_at_p,    ///< `g` is now in the next slot, local queue or inbox of P `number`.
    queued_shared,  ///< `g` is now in shared queue `number`.
    dispatched,     ///< `g` has left the queues and runs.
    resumed,        ///< `g` goes on after a blocking call, or on another P.
    stopped,        ///< `g` left its P, for the policy::Stop in `detail`.
    exited,         ///< `g`
    stole,          ///< `number` Gs from P `p`, at the Distance in `detail`.
    handed_off,     ///< P `p` was taken from a blocking call.
    shelved,        ///< Nobody was woken for the P `p` of that handoff.
    woke,           ///< M `number`, for P `p`.
    took,           ///< An M now holds P `p`.
    called,         ///< An M began a blocking call for `g`.
    left,           ///< An M has neither a P nor a call.
  };

  Kind kind = Kind::none;
  std::uint8_t detail = 0;
  int p = 0;
  int number = 0;
  Track track = {};
  std::uint64_t g = 0;
  Time time = {};
};

static_assert(sizeof(Event) == 32, "the setting trace.events gives this size");

}  // namespace gmplab::core
