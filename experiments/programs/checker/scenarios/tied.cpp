// Gs that are tied to their threads, because they were stopped by force or have asked to be; and Gs
// of unlike tenants, for the policies that act on the difference.

#include <gmplab/per_p.hpp>
#include <mutex>

#include "checker/scenarios/interleaving.hpp"

namespace gmplab::check {
namespace {

using namespace std::chrono_literals;

/// Up to a few of the short time slices that trials often have.
Duration about_a_slice(Random& random) { return 100us + Duration(random.below(500'000)); }

/// The runtime is called at all sorts of moments, so that some calls meet sysmon's claim.
void tight_loops(Random random) {
  const int count = procs() + 2;
  constexpr int rounds = 6;
  PerP<int> tally(most_procs());
  Tasks tasks(count * (1 + rounds));
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&] {
      for (int round = 0; round < rounds; ++round) {
        int& own = tally.local();
        const int before = own;
        random.below(4) == 0 ? block_thread(about_a_slice(random)) : charge(about_a_slice(random));
        own = before + 1;
        // This call needs the P, but is no checkpoint.
        for (int calls = random.below(20); calls > 0; --calls) {
          submit([] {});
          charge(any_time(random) / 8);
        }
        go(tasks.next([] {}));
        if (random.below(2) == 0) yield();
      }
    }));
  }
  tasks.wait();
  require(tally.sum() == count * rounds, "two Gs had the same value of a PerP");
}

/// No G passes a checkpoint while it has the mutex, so this is a sound program with or without
/// force.
void held_mutex(Random random) {
  const int count = procs() + 2;
  std::mutex mutex;
  int inside = 0;
  Tasks tasks(count + 1);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&] {
      for (int round = 0; round < 3; ++round, checkpoint()) {
        const std::lock_guard held(mutex);
        require(++inside == 1, "two Gs hold one std::mutex");
        charge(about_a_slice(random));
        --inside;
      }
    }));
  }
  go(tasks.next([&] {
    work(about_a_slice(random));
    set_procs(1 + random.below(most_procs()));
  }));
  tasks.wait();
}

void step_aside(Random& random, const Chan<bool>& ball) {
  switch (random.below(6)) {
    case 0:
      return yield();
    case 1:
      return sleep_for(any_time(random));
    case 2:
      return blocking([time = any_time(random) * 8] { block_thread(time); });
    case 3:
      return charge(about_a_slice(random));
    case 4:
      return set_procs(1 + random.below(most_procs()));
    default:
      ball.recv();
      work(any_time(random));
      ball.send(true);
  }
}

/// False if the trial's cap on threads forbids it.
bool try_to_lock_thread() {
  try {
    lock_os_thread();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void locked_threads(Random random) {
  constexpr int count = 5;
  const Chan<bool> ball(1);
  ball.send(true);
  std::vector<const void*> locked(count);
  Tasks tasks(count);
  for (int i = 0; i < count; ++i) {
    go(tasks.next([&, i] {
      if (i % 2 == 0 && try_to_lock_thread()) locked[i] = platform::thread_word();
      for (int round = 0; round < 6; ++round) {
        step_aside(random, ball);
        const auto owners = std::ranges::count(locked, platform::thread_word());
        require(locked[i] == nullptr ? owners == 0 : locked[i] == platform::thread_word(),
                "a locked G has changed threads, or another G has run on its thread");
      }
      locked[i] = nullptr;
      if (i == 0) unlock_os_thread();
    }));
  }
  tasks.wait();
}

void tenants(Random random) {
  constexpr int count = 24;
  Tasks tasks(count);
  for (int i = 0; i < count; ++i) {
    const int group = random.below(3);
    const GoOptions options{.priority = 1 - group,
                            .deadline = Clock::now() + any_time(random),
                            .group = group,
                            .weight = 1 + group};
    go(options, tasks.next([&, group] {
      work(any_time(random) * (1 + 3 * group));
      sleep_for(any_time(random));
    }));
    work(any_time(random) / 4);
  }
  tasks.wait();
}

const RegisterInterleavings of_tied_gs(
    {{.name = "tight-loops", .root = tight_loops, .needs_short_slices = true},
     {.name = "held-mutex", .root = held_mutex, .needs_short_slices = true},
     {.name = "locked-threads", .root = locked_threads, .needs_short_slices = true},
     {"tenants", tenants}});

}  // namespace
}  // namespace gmplab::check
