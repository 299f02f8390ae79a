#include "trace/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <gmplab/policy/policy.hpp>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

namespace gmplab::core {
namespace {

using Kind = Event::Kind;
using Spot = ChromeFile::Spot;

Spot spot_of(const Event& event) { return {event.track, event.time}; }

/// Each P's activities, with those inside a G's turn nested in it.
class PTracks {
 public:
  PTracks(ChromeFile& file, int procs) : file_(file), ps_(procs) {}

  void see(const Event& event) {
    if (event.track.kind != Track::Kind::p) return;
    State& p = ps_[event.track.index];
    if (event.kind == Kind::turned) {
      end_activity(p, event.time);
      p.activity = event;
    } else if (event.kind == Kind::dispatched || event.kind == Kind::resumed) {
      p.turn = event;
    } else if (event.kind == Kind::stopped) {
      constexpr std::array reasons = {"parked", "yielded", "preempted", "blocked"};
      end_turn(p, event.time, reasons.at(event.detail));
    } else if (event.kind == Kind::exited) {
      end_turn(p, event.time, "exited");
    }
  }

  void finish(Time end) {
    for (State& p : ps_) {
      end_turn(p, end, "the trace ended");
      end_activity(p, end);
    }
  }

 private:
  struct State {
    std::optional<Event> activity;
    std::optional<Event> turn;
  };

  void end_activity(State& p, Time now) {
    if (!p.activity) return;
    const auto activity = static_cast<Activity>(p.activity->detail);
    if (activity == Activity::running || activity >= Activity::idle) return;
    const char* name = activity_names.at(p.activity->detail);
    file_.slice(spot_of(*p.activity), now, name, name);
  }

  void end_turn(State& p, Time now, const char* why) {
    if (const std::optional<Event> turn = std::exchange(p.turn, std::nullopt)) {
      file_.slice(spot_of(*turn), now, "running", fmt::format("G {}", turn->g),
                  fmt::format(R"("end":"{}")", why));
    }
  }

  ChromeFile& file_;
  std::vector<State> ps_;
};

/// The P that each M holds, or the blocking call that it is in.
class MTracks {
 public:
  MTracks(ChromeFile& file, int ms) : file_(file), open_(ms) {}

  void see(const Event& event) {
    if (event.kind != Kind::took && event.kind != Kind::called && event.kind != Kind::left) return;
    end(std::exchange(open_[event.track.index], event), event.time);
  }

  void finish(Time now) {
    for (const Event& open : open_) end(open, now);
  }

 private:
  void end(const Event& open, Time now) {
    if (open.kind == Kind::took) {
      file_.slice(spot_of(open), now, "holding", fmt::format("P {}", open.p));
    } else if (open.kind == Kind::called) {
      file_.slice(spot_of(open), now, "call", fmt::format("call of G {}", open.g));
    }
  }

  ChromeFile& file_;
  std::vector<Event> open_;
};

/// Follows each G from queue to queue, so that the run never has to ask a queue for its length.
class QueueLengths {
 public:
  explicit QueueLengths(ChromeFile& file) : file_(file) {}

  void see(const Event& event) {
    if (event.time != now_) finish();
    now_ = event.time;
    const bool enters = event.kind == Kind::queued_at_p || event.kind == Kind::queued_shared;
    if (!enters && event.kind != Kind::dispatched) return;
    if (const auto left = queue_of_.extract(event.g)) --changes_[left.mapped()];
    if (enters) ++changes_[queue_of_[event.g] = {event.kind, event.number}];
  }

  /// Writes one value for all the Gs that moved at once.
  void finish() {
    for (const auto& [queue, change] : std::exchange(changes_, {})) {
      if (change == 0) continue;
      const char* kind = queue.first == Kind::queued_at_p ? "P" : "shared";
      file_.count(now_, fmt::format("{} {}", kind, queue.second), lengths_[queue] += change);
    }
  }

 private:
  using Queue = std::pair<Kind, int>;

  ChromeFile& file_;
  Time now_;
  std::unordered_map<std::uint64_t, Queue> queue_of_;
  std::map<Queue, std::int64_t> changes_;
  std::map<Queue, std::int64_t> lengths_;
};

/// Joins each cause to its effect: a G's next turn, a thief's, or an M's taking up a P.
class Arrows {
 public:
  Arrows(ChromeFile& file, int procs, int ms) : file_(file), ps_(procs), to_m_(ms) {}

  void see(const Event& event) {
    switch (event.kind) {
      case Kind::readied:
        return see_readied(event);
      case Kind::stole:
        return see_steal(event);
      case Kind::handed_off:
        ps_[event.p].handoff = {{ps_[event.p].holder, event.time}, "handoff"};
        return mark(event, "handoff", fmt::format(R"("p":{})", event.p));
      case Kind::woke:
        to_m_[event.number] = {spot_of(event), "wake M"};
        return mark(event, "wake M", fmt::format(R"("m":{},"p":{})", event.number, event.p));
      case Kind::took:
        ps_[event.p].holder = event.track;
        land(to_m_[event.track.index], event);
        return land(ps_[event.p].handoff, event);
      case Kind::dispatched:
        if (auto found = to_g_.extract(event.g)) land(found.mapped(), event);
        return land(ps_[event.track.index].steal, event);
      case Kind::shelved:
        ps_[event.p].handoff = {};
        return;
      default:
        return;
    }
  }

 private:
  /// An arrow that has yet to land. Without a name there is none.
  struct Pending {
    Spot from;
    const char* name = nullptr;
  };
  struct State {
    Track holder;
    Pending handoff;
    Pending steal;
  };

  void see_readied(const Event& event) {
    using policy::Reason;
    const auto reason = static_cast<Reason>(event.detail);
    const bool is_new = reason == Reason::spawned || reason == Reason::submitted;
    if (!is_new && reason != Reason::woken && reason != Reason::polled) return;
    const char* name = is_new ? "spawn" : "wake G";
    to_g_[event.g] = {spot_of(event), name};
    if (event.track.kind != Track::Kind::p) mark(event, name, fmt::format(R"("g":{})", event.g));
  }

  void see_steal(const Event& event) {
    constexpr std::array distances = {"core", "cache", "node", "remote"};
    const Spot victim = {{Track::Kind::p, event.p}, event.time};
    ps_[event.track.index].steal = {victim, "steal"};
    file_.slice(victim, event.time, "mark", "robbed");
    mark(event, "steal",
         fmt::format(R"("thief":{},"victim":{},"gs":{},"distance":"{}")", int{event.track.index},
                     event.p, event.number, distances.at(event.detail)));
  }

  void mark(const Event& event, const char* name, const std::string& arguments) {
    file_.slice(spot_of(event), event.time, "mark", name, arguments);
  }

  void land(Pending& pending, const Event& event) {
    if (const char* name = std::exchange(pending.name, nullptr)) {
      file_.arrow(pending.from, spot_of(event), name);
    }
  }

  ChromeFile& file_;
  std::vector<State> ps_;
  std::vector<Pending> to_m_;
  std::unordered_map<std::uint64_t, Pending> to_g_;
};

template <class... Parts>
void play(const Tape::Recording& recording, Parts&... parts) {
  for (const Event& event : recording.events) (parts.see(event), ...);
}

}  // namespace

void write_timeline(ChromeFile& file, const Tape::Recording& recording, int procs, int ms) {
  for (int id = 0; id < procs; ++id) file.name({Track::Kind::p, id});
  for (int id = 0; id < ms; ++id) file.name({Track::Kind::m, id});
  file.name({Track::Kind::sysmon});
  file.name({Track::Kind::outside});
  const auto is_of_dispatcher = [](const Event& event) {
    return event.track.kind == dispatcher_track.kind && event.track.index == dispatcher_track.index;
  };
  if (std::ranges::any_of(recording.events, is_of_dispatcher)) file.name(dispatcher_track);

  PTracks p_tracks(file, procs);
  MTracks m_tracks(file, ms);
  QueueLengths lengths(file);
  play(recording, p_tracks, m_tracks, lengths);
  p_tracks.finish(recording.end);
  m_tracks.finish(recording.end);
  lengths.finish();

  // Last, since viewers join an arrow only to slices that they have read.
  Arrows arrows(file, procs, ms);
  play(recording, arrows);
}

}  // namespace gmplab::core
