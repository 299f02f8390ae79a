// There is one G for each P, and each computes with no checkpoint until all have started. So for as
// long as one of them has not started, some P is idle although a G waits.

#include <fmt/format.h>

#include <deque>
#include <gmplab/gmplab.hpp>

#include "checker/evidence/ledger.hpp"
#include "checker/scenarios/conversation.hpp"
#include "checker/scenarios/progress.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

/// Ten times sysmon's longest delay in polling the network.
constexpr Duration patience = 200ms;
/// A policy that places Gs at random may be lucky once.
constexpr int rounds = 4;

class Meeting {
 public:
  explicit Meeting(const char* guests) : guests_(guests), left_(procs()) {}

  /// Every G calls this, and computes until all have arrived.
  void attend() {
    const detail::RuntimeCall keeps_its_p;  // Forced stops would let them all arrive on one P.
    if (arrived_++ == 0) began_ = Clock::now();
    while (arrived_ < procs()) {
      charge(50us);
      trial_result().waited = std::max(trial_result().waited, Clock::now() - began_);
      if (trial_result().waited > patience) give_up();
    }
    left_.done();
  }
  auto guest() {
    return [this] { attend(); };
  }
  void host() {
    attend();
    left_.wait();
  }

 private:
  [[noreturn]] void give_up() const {
    conclude_waiting(Ending::idle_ps,
                     fmt::format("{} of {} Ps had no G for {}, while as many {} waited",
                                 procs() - arrived_, procs(), to_string(patience), guests_),
                     {policy::Waiver::beside_idle_p});
  }

  const char* guests_;
  int arrived_ = 0;
  Time began_;
  WaitGroup left_;
};

/// Long enough for the guests to park, and their Ms after them.
void let_others_settle() { sleep_for(2ms); }

void spawned(Meeting& meeting) {
  for (int i = 1; i < procs(); ++i) go(meeting.guest());
  meeting.host();
}

void sent(Meeting& meeting) {
  const int neighbour = (current_p() + 1) % procs();
  for (int i = 1; i < procs(); ++i) go({.p = neighbour}, meeting.guest());
  meeting.host();
}

void woken(Meeting& meeting) {
  const Chan<bool> bell;
  for (int i = 1; i < procs(); ++i) {
    go([&] {
      bell.recv();
      meeting.attend();
    });
  }
  let_others_settle();
  bell.close();
  meeting.host();
}

void submitted(Meeting& meeting) {
  const OutsideThread outsider([&](const OutsideThread& /*self*/) {
    for (int i = 1; i < procs(); ++i) submit(meeting.guest());
  });
  meeting.host();
}

/// All the timers are on the P of the G that hosts the meeting, and fall due one by one.
void timed(Meeting& meeting) {
  std::deque<Timer> armed;
  for (int i = 1; i < procs(); ++i) armed.emplace_back(i * 500us, meeting.guest());
  meeting.host();
}

void sockets(Meeting& meeting) {
  std::deque<Ends> pipes;
  for (int i = 1; i < procs(); ++i) {
    go([&meeting, &pipe = pipes.emplace_back(pipe_ends())] {
      take(pipe[0], 1);
      meeting.attend();
    });
  }
  let_others_settle();
  for (const Ends& pipe : pipes) put(pipe[1], "!");
  meeting.host();
}

Progress scenario(const char* name, const char* guests, void (*round)(Meeting&)) {
  const auto root = [=](Random random, Duration /*turn*/) {
    for (int i = 0; i < rounds; ++i) {
      Meeting meeting(guests);
      round(meeting);
      if (random.below(2) == 0) let_others_settle();
    }
    conclude(Ending::passed);
  };
  return {fmt::format("idle/{}", name), true, root};
}

}  // namespace

std::vector<Progress> idleness_scenarios() {
  return {scenario("spawned", "new Gs", spawned),
          scenario("sent", "Gs that were sent to one P", sent),
          scenario("woken", "woken Gs", woken),
          scenario("submitted", "Gs from a foreign thread", submitted),
          scenario("timer", "Gs of timers that were due", timed),
          scenario("socket", "Gs with ready sockets", sockets)};
}

}  // namespace gmplab::check
