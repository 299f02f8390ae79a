#pragma once

#include <array>
#include <deque>
#include <functional>

#include "gc/marker.hpp"
#include "gc/quota.hpp"
#include "scheduler/scheduler.hpp"

namespace gmplab::gc {

/// The Gs that mark in the background. The search takes one from the pool for a stint in some role,
/// and at its end the G parks there again, so none waits in a run queue.
class alignas(platform::cache_line) Workers {
 public:
  /// `mark` does one batch on the caller's P, and `finish` follows a batch that left nothing.
  Workers(core::Scheduler& s, const Marker& marker, std::function<Marker::Left()> mark,
          std::function<void()> finish);

  /// With the world stopped.
  void begin_cycle(const Quota& quota);
  /// For a P's holder.
  const Quota& quota() const { return quota_; }

  // See `core::Collector`.
  core::G* due(core::P& p);
  core::G* idle(core::P& p);
  bool wants_idle() const { return marker_.has_work() && has_vacancy(Role::idle); }

  /// Wakes a P if there is work, and room for another worker.
  void enlist(core::P& p);

  /// After the run.
  void report(Stats& stats) const;

 private:
  enum class Role : std::uint8_t { dedicated, fractional, idle };

  struct Worker {
    core::G* g = nullptr;
    Role role = Role::idle;
  };
  struct Post {
    /// The quota less `working`. Written under the lock.
    platform::Atomic<int> vacancies{0};
    int working = 0;
    int most_working = 0;
    Duration time{0};
  };

  Post& post(Role role) { return posts_[static_cast<std::size_t>(role)]; }
  const Post& post(Role role) const { return posts_[static_cast<std::size_t>(role)]; }
  bool has_vacancy(Role role) const { return post(role).vacancies.load() > 0; }

  core::G* hire(core::P& p, Role role);
  [[noreturn]] void serve(Worker& worker);
  Marker::Left work_stint(core::P& p, Role role, Time began);
  bool has_had_share(const core::P& p, Duration stint, double slack) const;

  core::Scheduler& s_;
  const Marker& marker_;
  std::function<Marker::Left()> mark_;
  std::function<void()> finish_;
  Quota quota_;
  Time cycle_began_;
  /// What each P has given to fractional workers in this cycle. For its holder.
  std::vector<Duration> fractional_time_;

  /// Guards all below.
  alignas(platform::cache_line) detail::Lock lock_;
  std::array<Post, 3> posts_;
  std::deque<Worker> all_;
  std::vector<Worker*> resting_;
};

}  // namespace gmplab::gc
