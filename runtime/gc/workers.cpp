#include "gc/workers.hpp"

#include "gc/own_g.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/polling.hpp"
#include "scheduler/queues.hpp"
#include "scheduler/wake.hpp"

namespace gmplab::gc {
namespace {

using core::P;

/// A fractional worker goes on to this many times its share, so that it is not due again at once.
constexpr double fractional_slack = 1.2;

enum class Request { nothing, slice_over, stop };

/// Stands in for a checkpoint, which would put the worker in a run queue.
Request take_request(P& p) {
  std::uint32_t signal = p.signal.load(std::memory_order_relaxed);
  if (signal != 0) signal = p.signal.fetch_and(P::lasting);
  if ((signal & P::lasting) != 0) return Request::stop;
  const bool is_asked = core::asks_to_stop(p, signal);
  const bool slice_is_over = p.slice.in_use() && p.slice.spend_checkpoint();
  return is_asked || slice_is_over ? Request::slice_over : Request::nothing;
}

bool has_other_work(P& p) {
  if (core::poll_network(p)) queue_polled(p);
  return has_work(p);
}

}  // namespace

Workers::Workers(core::Scheduler& s, const Marker& marker, std::function<Marker::Left()> mark,
                 std::function<void()> finish)
    : s_(s),
      marker_(marker),
      mark_(std::move(mark)),
      finish_(std::move(finish)),
      fractional_time_(s.most_procs) {}

void Workers::begin_cycle(const Quota& quota) {
  quota_ = quota;
  cycle_began_ = Clock::now();
  std::ranges::fill(fractional_time_, Duration(0));
  const std::lock_guard held(lock_);
  const auto offer = [&](Role role, int most) {
    post(role).vacancies.store(most - post(role).working);
  };
  offer(Role::dedicated, quota.dedicated);
  offer(Role::fractional, s_.most_procs);
  offer(Role::idle, quota.idle);
}

core::G* Workers::due(P& p) {
  if (!marker_.has_work()) return nullptr;
  if (core::G* g = hire(p, Role::dedicated)) return g;
  if (quota_.fractional == 0 || has_had_share(p, Duration(0), 1)) return nullptr;
  return hire(p, Role::fractional);
}

core::G* Workers::idle(P& p) { return marker_.has_work() ? hire(p, Role::idle) : nullptr; }

void Workers::enlist(P& p) {
  platform::fence();  // The scheduler's wake-up protocol, with marking as the new work.
  if (marker_.has_work() && (has_vacancy(Role::dedicated) || has_vacancy(Role::idle))) {
    wake_spinner(p, s_.everyone());
  }
}

core::G* Workers::hire(P& p, Role role) {
  if (!has_vacancy(role)) return nullptr;
  const std::lock_guard held(lock_);
  if (!has_vacancy(role)) return nullptr;
  Post& its = post(role);
  its.vacancies.fetch_sub(1);
  its.most_working = std::max(its.most_working, ++its.working);

  if (resting_.empty()) {
    Worker& added = all_.emplace_back();
    added.g = &make_resting_g(p, [this, &added] { serve(added); });
    added.g->preemptible = false;
    resting_.push_back(&added);
  }
  Worker& worker = *resting_.back();
  resting_.pop_back();
  worker.role = role;
  return worker.g;
}

void Workers::serve(Worker& worker) {
  while (true) {
    P& p = *core::current_m()->p;
    const Time began = Clock::now();
    const Marker::Left left = work_stint(p, worker.role, began);
    const Duration stint = Clock::now() - began;
    if (worker.role == Role::fractional) fractional_time_[p.id] += stint;

    std::unique_lock held(lock_);
    Post& its = post(worker.role);
    its.time += stint;
    --its.working;
    its.vacancies.fetch_add(1);
    held.unlock();

    if (left == Marker::Left::nothing) {
      finish_();
    } else {
      enlist(p);
    }
    held.lock();
    resting_.push_back(&worker);
    rest(held);
  }
}

Marker::Left Workers::work_stint(P& p, Role role, Time began) {
  for (bool sent_away = false;;) {
    const Marker::Left left = mark_();
    if (left != Marker::Left::work) return left;
    const Request request = take_request(p);
    if (request == Request::stop) return left;
    if (request == Request::slice_over) {
      if (role != Role::dedicated) return left;
      if (!std::exchange(sent_away, true)) move_gs_to_overflow_queue(p);
    }
    if (role == Role::idle && has_other_work(p)) return left;
    if (role == Role::fractional && has_had_share(p, Clock::now() - began, fractional_slack)) {
      return left;
    }
    enlist(p);
  }
}

bool Workers::has_had_share(const P& p, Duration stint, double slack) const {
  return fractional_time_[p.id] + stint > (Clock::now() - cycle_began_) * quota_.fractional * slack;
}

void Workers::report(Stats& stats) const {
  const auto add = [&](const std::string& name, Role role) {
    stats.counters["gc_" + name + "_ns"] = post(role).time.count();
    stats.counters["gc_" + name + "_peak"] = post(role).most_working;
  };
  add("dedicated", Role::dedicated);
  add("fractional", Role::fractional);
  add("idle", Role::idle);
}

}  // namespace gmplab::gc
