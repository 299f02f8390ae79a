// Rival Gs keep every P busy while one G, the witness, becomes runnable and has to get its turn.
// There is a scenario for each kind of rival and each way in which a G can become runnable.

#include <fmt/format.h>

#include <gmplab/gmplab.hpp>
#include <optional>

#include "checker/evidence/ledger.hpp"
#include "checker/scenarios/conversation.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {
namespace {

using policy::Waiver;

/// How many turns the rivals may take on each P before the witness counts as starved. At 20 turns
/// to a time slice, this is 4 times the longest wait that Go's rules allow: 61 slices, each of
/// which sysmon lets run to twice its length.
constexpr int most_turns = 10'000;
/// Five times sysmon's longest delay in polling the network, which no time slice shortens.
constexpr Duration time_to_poll = std::chrono::milliseconds(100);

class Contest;

struct Rival {
  const char* name;
  const char* story;
  void (*run)(Contest&);
  std::vector<Waiver> excuses;
};

struct Witness {
  const char* name;
  const char* story;
  /// Run by the root G, once the rivals are on their way.
  void (*wait)(Contest&);
  /// Run by a rival, to make the witness runnable.
  void (*release)(Contest&);
};

/// Ends the trial when the witness runs, or when the rivals have had too many turns.
class Contest {
 public:
  Contest(const Rival& rival, const Witness& witness, Random random, Duration turn)
      : rival_(rival),
        witness_(witness),
        turn_(turn),
        head_start_(procs() * (2 + random.below(70))) {}

  void hold() {
    for (int p = procs() - 1; p >= 0; --p) go({.p = p}, [this] { rival_.run(*this); });
    witness_.wait(*this);
  }

  void take_turn() {
    const int turn = ++turns_ - head_start_;
    if (turn == 0) {
      released_ = Clock::now();
      witness_.release(*this);
    }
    const int round = most_turns * procs();
    if (turn % round == round / 2) halfway_ = ledger().placements;
    if (turn > 0 && turn % round == 0 && !may_await_poll()) starve(turn);
    charge(turn_);
    checkpoint();
  }

  [[noreturn]] void win() const {
    trial_result().waited = Clock::now() - released_;
    conclude(Ending::passed);
  }
  auto winner() const {
    return [this] { win(); };
  }

  // What the witnesses need.
  Chan<bool> bell{1};
  std::optional<Ends> pipe;
  std::optional<Timer> timer;
  std::optional<OutsideThread> outsider;

 private:
  bool may_await_poll() const {
    return pipe && Clock::now() - released_ < time_to_poll && !ledger().oldest_before(halfway_);
  }

  [[noreturn]] void starve(int turns) const {
    trial_result().waited = Clock::now() - released_;
    const std::optional<Ledger::Waiting> g = ledger().oldest_before(halfway_);
    std::string where = "to be made runnable";
    if (g) where = "in " + (g->holder != nullptr ? g->holder->name : "a next slot or an inbox");

    // A waiver counts only if what it describes is going on.
    std::vector<Waiver> excuses = rival_.excuses;
    const bool in_shared = g && g->holder != nullptr && g->holder->shared;
    if (in_shared && ledger().last_local_placement > halfway_) {
      excuses.push_back(Waiver::behind_local);
    }
    if (g && ledger().placements > halfway_) excuses.push_back(Waiver::behind_newer);
    conclude_waiting(Ending::starvation,
                     fmt::format("{} still waited {} after {} turns of {}", witness_.story, where,
                                 turns, rival_.story),
                     excuses);
  }

  const Rival& rival_;
  const Witness& witness_;
  Duration turn_;
  int head_start_;
  int turns_ = 0;
  Time released_;
  std::uint64_t halfway_ = 0;
};

void compute(Contest& contest) {
  while (true) contest.take_turn();
}

void keep_yielding(Contest& contest) {
  for (;; yield()) contest.take_turn();
}

void keep_napping(Contest& contest) {
  for (;; sleep_for(std::chrono::nanoseconds(1))) contest.take_turn();
}

void ping_pong(Contest& contest) {
  const auto play = [&contest](const Chan<bool>& in, const Chan<bool>& out) {
    for (; in.recv(); out.send(true)) contest.take_turn();
  };
  const Chan<bool> ping(1);
  const Chan<bool> pong(1);
  go([&] { play(pong, ping); });
  ping.send(true);
  play(ping, pong);
}

void respawn(Contest& contest) {
  contest.take_turn();
  go([&contest] { respawn(contest); });
}

/// The second G pushes the first out of any next slot, so each turn begins a new time slice.
void respawn_behind(Contest& contest) {
  contest.take_turn();
  go([&contest] { respawn_behind(contest); });
  go([] {});
}

void respawn_urgently(Contest& contest) {
  contest.take_turn();
  go({.priority = 1, .deadline = Clock::now()}, [&contest] { respawn_urgently(contest); });
}

void resubmit(Contest& contest) {
  contest.take_turn();
  submit([&contest] { resubmit(contest); });
}

const std::vector<Rival> rivals = {
    {"hog", "a G that computes without end", compute, {Waiver::behind_running}},
    {"ping-pong", "two Gs that wake each other", ping_pong, {Waiver::behind_running}},
    {"respawn", "Gs that each spawn the next", respawn, {Waiver::behind_running}},
    {"spawn-pairs", "Gs that each spawn two more", respawn_behind, {}},
    {"yields", "a G that keeps yielding", keep_yielding, {}},
    {"naps", "a G that keeps sleeping for an instant", keep_napping, {Waiver::behind_running}},
    {"submits", "Gs that each submit the next", resubmit, {}},
    {"urgent",
     "Gs with a higher priority and a deadline",
     respawn_urgently,
     {Waiver::behind_urgent, Waiver::behind_running}},
};

void wait_for_bell(Contest& contest) {
  contest.bell.recv();
  contest.win();
}

const Ends& pipe_of(Contest& contest) {
  if (!contest.pipe) {
    Ends ends = pipe_ends();  // Another G may get here meanwhile.
    if (!contest.pipe) contest.pipe = std::move(ends);
  }
  return *contest.pipe;
}

void wait_for_byte(Contest& contest) {
  take(pipe_of(contest)[0], 1);
  contest.win();
}

void spawn_yielder(Contest& contest) {
  go([&contest] {
    for (int i = 0; i < 3; ++i) yield();
    contest.win();
  });
}

void submit_from_outside(Contest& contest) {
  contest.outsider.emplace([&contest](const OutsideThread&) { submit(contest.winner()); });
}

const std::vector<Witness> witnesses = {
    {"spawned", "a new G", wait_for_bell, [](Contest& contest) { go(contest.winner()); }},
    {"woken", "a woken G", wait_for_bell, [](Contest& contest) { contest.bell.send(true); }},
    {"yielded", "a G that yields three times", wait_for_bell, spawn_yielder},
    {"submitted", "a G from a foreign thread", wait_for_bell, submit_from_outside},
    {"timer", "the G of a timer that is due", wait_for_bell,
     [](Contest& contest) { contest.timer.emplace(Duration(1), contest.winner()); }},
    {"socket", "a G whose socket is ready", wait_for_byte,
     [](Contest& contest) { put(pipe_of(contest)[1], "!"); }},
};

}  // namespace

std::vector<Progress> starvation_scenarios() {
  std::vector<Progress> all;
  for (const Rival& rival : rivals) {
    for (const Witness& witness : witnesses) {
      const auto root = [&rival, &witness](Random random, Duration turn) {
        Contest(rival, witness, random, turn).hold();
      };
      all.push_back({fmt::format("{}/{}", rival.name, witness.name), false, root});
    }
  }
  return all;
}

}  // namespace gmplab::check
