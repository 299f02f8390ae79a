// A select looks at all of its sources under all of their locks, so it sees them at one instant.
// If nothing is ready it leaves a candidate with each, and the first waker to claim their common
// race decides the outcome.

#include <algorithm>
#include <atomic>
#include <gmplab/detail/operation.hpp>
#include <gmplab/random.hpp>
#include <mutex>

#include "scheduler/gate.hpp"

namespace gmplab::detail {
namespace {

using Operations = std::span<Operation*>;

/// The locks of several sources, taken as one.
class SourceLocks {
 public:
  SourceLocks(Operations operations, std::span<Selectable*> room) {
    auto end = room.begin();
    for (const Operation* operation : operations) {
      if (Selectable* source = operation->source.get()) *end++ = source;
    }
    std::ranges::sort(room.begin(), end, {}, &Selectable::rank);
    sources_ = {room.begin(), std::unique(room.begin(), end)};
  }

  void lock() {
    for (Selectable* source : sources_) source->lock.lock();
  }
  void unlock() {
    for (Selectable* source : sources_) source->lock.unlock();
  }

 private:
  std::span<Selectable*> sources_;
};

/// Numbers them all, and returns those that are enabled.
Operations keep_enabled(Operations operations) {
  std::size_t kept = 0;
  for (int index = 0; Operation * operation : operations) {
    operation->index = index++;
    if (operation->enabled) operations[kept++] = operation;
  }
  return operations.first(kept);
}

[[gnu::noinline]] void shuffle(Operations operations) {
  if (operations.size() < 2) return;
  // Constant, or the first simulated run of a process would pay for its initialiser.
  constinit thread_local Random outside_any_run(0);
  const core::Caller caller;
  Random& random = caller.actor() != nullptr ? caller.actor()->select_random : outside_any_run;
  for (int last = static_cast<int>(operations.size()) - 1; last > 0; --last) {
    std::swap(operations[last], operations[random.below(last + 1)]);
  }
}

/// Null if every operation has to wait.
const Operation* attempt_one(Operations operations, Candidate*& partner) {
  const Operation* fallback = nullptr;
  for (Operation* operation : operations) {
    if (operation->attempt(partner)) return operation;
    if (operation->is_default()) fallback = operation;
  }
  return fallback;
}

/// Returns the first time at which one is due. That one moves to the front, so that if the time
/// ends the wait, nothing that has become ready since goes before it.
Time lead_with_earliest(Operations operations) {
  if (operations.empty()) return never;
  const auto earliest = std::ranges::min_element(operations, {}, &Operation::due);
  std::rotate(operations.begin(), earliest, earliest + 1);
  return operations.front()->due();
}

void enlist(Operation& operation, Race& race) {
  Candidate& candidate = operation.candidate.emplace();
  candidate.race = &race;
  candidate.entrant = operation.index;
  operation.list = operation.prepare(candidate);
  if (operation.list != nullptr) operation.list->push_back(candidate);
}

/// Afterwards no waker can reach the race through this operation.
void withdraw(Operation& operation) {
  if (operation.list != nullptr) {
    const std::lock_guard held(operation.source->lock);
    operation.list->remove(*operation.candidate);
  }
  operation.candidate.reset();
}

}  // namespace

[[gnu::noinline]] std::uint64_t next_rank() {
  const platform::Unmetered shared_by_all_runs;
  // Threads draw in blocks, so that making a channel writes to nothing shared.
  constexpr std::uint64_t block = 1 << 16;
  static std::atomic<std::uint64_t> drawn = 0;
  thread_local std::uint64_t next = 0;
  if (next % block == 0) next = drawn.fetch_add(block, std::memory_order_relaxed);
  return next++;
}

int choose(Operations operations, std::span<Selectable*> room, WaitReason reason) {
  checkpoint_if_g();
  const ChannelVisit visit;
  operations = keep_enabled(operations);
  shuffle(operations);
  SourceLocks locks(operations, room);

  while (true) {
    std::unique_lock held(locks);
    Candidate* partner = nullptr;
    if (const Operation* done = attempt_one(operations, partner)) {
      held.unlock();
      wake(partner);
      return done->index;
    }

    Race race;
    const Time deadline = lead_with_earliest(operations);
    for (Operation* operation : operations) enlist(*operation, race);
    held.unlock();
    const int winner = race.wait(reason, deadline);
    for (Operation* operation : operations) {
      if (operation->index != winner) withdraw(*operation);
    }
    if (winner != Race::timed_out && winner != Operation::look_again) return winner;
  }
}

}  // namespace gmplab::detail
