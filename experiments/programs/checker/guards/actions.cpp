#include "checker/guards/actions.hpp"

#include <fmt/format.h>

#include <gmplab/platform/stamp.hpp>
#include <map>
#include <optional>

#include "checker/evidence/ledger.hpp"

namespace gmplab::check {
namespace {

using policy::Place;

/// A turn shorter than this is spent mostly on beginning and ending it.
constexpr Duration futile_turn = std::chrono::microseconds(1);
constexpr int most_futile_turns = 1000;

struct Turns {
  std::map<int, Time> began;
  /// The policy and the hook that last asked for a stop.
  const PolicyName* asker = nullptr;
  const char* hook = nullptr;
  /// The futile turns in a row, and the requests to stop since the first of them.
  int futile = 0;
  int requests = 0;
};

Turns& turns() {
  static Turns only;
  return only;
}

}  // namespace

void ActionsGuard::stop_g(int p) {
  note_stop_request(owner_, "on_tick");
  inner_.stop_g(existing_p("stop_g", p));
}

bool ActionsGuard::park(int p) {
  existing_p("park", p);
  if (p < view_.procs() && !view_.is_parked(p) && view_.parked_ps() == view_.procs() - 1) {
    reject(Ending::bad_answer, fmt::format("parks every P: P {} is the last in service", p));
  }
  note_stop_request(owner_, "on_tick");
  return inner_.park(p);
}

policy::G* ActionsGuard::take_from_p(int p) {
  return note_taken(inner_.take_from_p(existing_p("take_from_p", p)));
}

policy::G* ActionsGuard::take_from_shared(int queue) {
  return note_taken(inner_.take_from_shared(existing_queue("take_from_shared", queue)));
}

void ActionsGuard::put(policy::G& g, Place place) {
  if (in_hand_.erase(&g) == 0) {
    reject(Ending::repeated_g,
           "moves a G twice: it has put this one already, or did not take it in this tick");
  }
  if (place.kind == Place::Kind::inbox) {
    existing_p("put", place.index);
  } else if (place.kind == Place::Kind::shared) {
    existing_queue("put", place.index);
  } else {
    reject(Ending::bad_answer, "put a G somewhere other than an inbox or a shared queue");
  }
  if (place.p_to_stop != none) {
    existing_p("put", place.p_to_stop);
    note_stop_request(owner_, "on_tick");
  }
  inner_.put(g, place);
}

void ActionsGuard::reject(Ending ending, const std::string& deed) const {
  HookCall(owner_, "on_tick").blame(ending, deed);
}

int ActionsGuard::existing_p(const char* action, int p) const {
  if (p >= 0 && p < most_procs_) return p;
  reject(Ending::bad_answer, fmt::format("called `{}` for P {}, which does not exist", action, p));
}

int ActionsGuard::existing_queue(const char* action, int queue) const {
  if (queue >= 0 && queue < ledger().shared_queues) return queue;
  reject(Ending::bad_answer,
         fmt::format("called `{}` for shared queue {}, which does not exist", action, queue));
}

policy::G* ActionsGuard::note_taken(policy::G* g) {
  if (g != nullptr) in_hand_.insert(g);
  return g;
}

void note_stop_request(const PolicyName& owner, const char* hook) {
  turns().asker = &owner;
  turns().hook = hook;
  ++turns().requests;
}

void note_turn_begins(int p) { turns().began[p] = platform::stamp(); }

void note_turn_ends(int p, bool is_preempted) {
  Turns& seen = turns();
  if (!is_preempted || platform::stamp() - seen.began[p] >= futile_turn) {
    seen.futile = seen.requests = 0;
  } else if (++seen.futile >= most_futile_turns && 2 * seen.requests >= seen.futile) {
    HookCall(*seen.asker, seen.hook)
        .blame(Ending::bad_answer,
               fmt::format("preempts without end: {} Gs in a row were stopped within {}",
                           seen.futile, to_string(futile_turn)));
  }
}

}  // namespace gmplab::check
