#include "platform/sim/kernel/kernel.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace gmplab::sim {

Kernel::Kernel(const Layout& layout, const Model& model, Agenda& agenda)
    : layout_(layout),
      model_(model),
      agenda_(agenda),
      cpus_(layout.size()),
      busy_in_core_(layout.size()),
      born_in_core_(layout.size()),
      born_in_cache_(layout.size()),
      quota_(layout.inside(), model) {
  for (int cpu = 0; cpu < layout.inside(); ++cpu) {
    has_unlike_cpus_ |= layout[cpu].speed < 1 || layout.siblings(cpu).size() > 1;
  }
}

void Kernel::admit(Fiber& thread, Tick now) {
  thread.next_interrupt = after(thread.next_interrupt, now - thread.since);
  thread.clock = thread.since = now;
  thread.slice_left = model_.kernel.slice;
  thread.last_burst = thread.is_new ? no_tick : thread.cpu_time - thread.woke_with;
  thread.woke_with = thread.cpu_time;
  if (const std::optional<int> idle = idle_cpu_for(thread)) return give_cpu(thread, *idle, now);

  const int cpu = shortest_queue_for(thread);
  Fiber& rival = *cpus_[cpu].running;
  if (thread.last_burst >= rival.cpu_time_at(now) - rival.woke_with) {
    return enqueue(thread, cpu, false, now);
  }
  ++preemptions_;
  take_cpu(rival, now);
  give_cpu(thread, cpu, now);
  if (const std::optional<int> idle = idle_cpu_for(rival)) return give_cpu(rival, *idle, now);
  if (rival.slice_left > 0) return enqueue(rival, cpu, true, now);
  rival.slice_left = model_.kernel.slice;
  enqueue(rival, cpu, false, now);
}

void Kernel::withdraw(Fiber& thread, Tick now) {
  take_cpu(thread, now);
  thread.state = Fiber::State::blocked;
  refill(thread.cpu, now);
}

void Kernel::hold(Fiber& thread, Tick now) {
  thread.is_held = true;
  if (thread.state == Fiber::State::queued) return dequeue(thread, now);
  take_cpu(thread, now);
  refill(thread.cpu, now);
}

void Kernel::release(Fiber& thread, Tick now) {
  thread.is_held = false;
  if (!thread.spinning) thread.clock = after(thread.clock, model_.kernel.wake_latency);
  thread.work_counted_at =
      std::max(thread.work_counted_at, thread.since) + model_.kernel.wake_latency;
  thread.slice_left = model_.kernel.slice;
  place(thread, now);
}

void Kernel::rotate(int cpu, Tick now) {
  if (cpus_[cpu].queue.empty()) return;
  ++preemptions_;
  Fiber& thread = *cpus_[cpu].running;
  take_cpu(thread, now);
  refill(cpu, now);
  thread.slice_left = model_.kernel.slice;
  place(thread, now);
}

void Kernel::confine(Fiber& thread, std::vector<int> allowed, Tick now) {
  thread.allowed = std::move(allowed);
  if (thread.state == Fiber::State::queued && !thread.is_throttled && !thread.is_held) {
    dequeue(thread, now);
    place(thread, now);
  } else if (thread.state == Fiber::State::running && !thread.may_use(thread.cpu)) {
    take_cpu(thread, now);
    refill(thread.cpu, now);
    if (!thread.spinning) thread.clock = after(thread.clock, model_.kernel.migrate);
    place(thread, now);
  }
}

void Kernel::on_timer(Tick now) {
  enforce_quota(now);
  if (balance_at_ <= now) balance(now);
  arm_timer(now);
}

void Kernel::balance(Tick now) {
  for (int cpu = 0; cpu < layout_.inside(); ++cpu) {
    Fiber* const thread = cpus_[cpu].running;
    if (thread == nullptr || !is_slow_or_shared(cpu)) continue;
    const std::optional<int> idle = idle_cpu_for(*thread);
    if (!idle || busy_in_core_[layout_[*idle].core] > 0) continue;
    if (1 / layout_[*idle].speed >= thread->pace) continue;
    take_cpu(*thread, now);
    give_cpu(*thread, *idle, now);
    refill(cpu, now);
  }
  balance_at_ = no_tick;
}

void Kernel::enforce_quota(Tick now) {
  if (!throttled_.empty() && quota_.next_release() <= now) {
    quota_.note_release();
    for (Fiber* thread : std::exchange(throttled_, {})) {
      thread->is_throttled = false;
      thread->unreported_throttling += now - thread->throttled_at;
      throttled_time_ += now - thread->throttled_at;
      place(*thread, now);
    }
  }
  while (const std::optional<int> cpu = quota_.find_spent(now)) {
    Fiber& thread = *cpus_[*cpu].running;
    if (quota_.renew(*cpu, now)) continue;
    take_cpu(thread, now);
    throttle(thread, *cpu, now);
  }
}

/// The threads that wait for the CPU are throttled with this one. The CPU then looks idle.
void Kernel::throttle(Fiber& thread, int cpu, Tick now) {
  const auto hold_back = [&](Fiber& held) {
    held.state = Fiber::State::queued;
    held.is_throttled = true;
    held.throttled_at = now;
    agenda_.set(held.number, no_tick);
    throttled_.push_back(&held);
  };
  hold_back(thread);
  for (std::deque<Fiber*>& queue = cpus_[cpu].queue; !queue.empty();) {
    Fiber& waiting = *queue.front();
    dequeue(waiting, now);
    hold_back(waiting);
  }
  quota_.note_throttling(now);
  arm_timer(now);
}

void Kernel::arm_timer(Tick now) {
  const Tick release = throttled_.empty() ? no_tick : quota_.next_release();
  agenda_.set(timer, std::max(now, std::min({release, quota_.next_spent(), balance_at_})));
}

std::optional<int> Kernel::idle_cpu_for(const Fiber& thread) const {
  const bool spread = thread.is_new && model_.kernel.spread_new_threads;
  const Cpu& last = layout_[thread.cpu];
  if (!spread && busy_in_core_[last.core] == 0 && last.speed == 1 && thread.may_use(thread.cpu)) {
    return thread.cpu;
  }
  // Linux counts a sleeping thread's load for a while, so it spreads a pool that starts idle too.
  const auto rank = [&](int cpu) {
    return std::tuple(busy_in_core_[layout_[cpu].core], -layout_[cpu].speed,
                      spread ? born_in_core_[layout_[cpu].core] : 0,
                      spread ? born_in_cache_[layout_[cpu].cache] : 0,
                      layout_.distance(thread.cpu, cpu), cpu != thread.cpu);
  };
  std::optional<int> best;
  for (const int cpu : thread.allowed) {
    if (cpus_[cpu].running == nullptr && (!best || rank(cpu) < rank(*best))) best = cpu;
  }
  return best;
}

int Kernel::shortest_queue_for(const Fiber& thread) const {
  return *std::ranges::min_element(thread.allowed, {}, [&](int cpu) {
    return std::tuple(cpus_[cpu].queue.size(), layout_.distance(thread.cpu, cpu),
                      cpu != thread.cpu);
  });
}

void Kernel::place(Fiber& thread, Tick now) {
  if (const std::optional<int> idle = idle_cpu_for(thread)) return give_cpu(thread, *idle, now);
  enqueue(thread, shortest_queue_for(thread), false, now);
}

void Kernel::give_cpu(Fiber& thread, int cpu, Tick now) {
  if (has_quota(cpu)) {
    if (!quota_.start(cpu, now)) return throttle(thread, cpu, now);
    arm_timer(now);
  }
  const bool is_inside = !layout_.is_outside(cpu);
  if (is_inside) ++switches_;
  if (thread.is_new) {
    ++born_in_core_[layout_[cpu].core];
    ++born_in_cache_[layout_[cpu].cache];
  } else if (cpu != thread.cpu) {
    ++migrations_;
  }
  cpus_[cpu].running = &thread;
  ++busy_in_core_[layout_[cpu].core];

  const bool slept_deeply = now - cpus_[cpu].idle_since > model_.kernel.idle_after;
  const Tick cost = model_.kernel.context_switch + (slept_deeply ? model_.kernel.idle_exit : 0);
  const Tick back = now + (is_inside ? cost : 0);
  // Work that it was in the middle of is put off by the time that it had no CPU.
  thread.clock =
      thread.spinning ? std::max(thread.clock, back) : after(back, thread.clock - thread.since);
  thread.work_counted_at = back + std::max<Tick>(thread.work_counted_at - thread.since, 0);
  thread.next_interrupt = after(thread.next_interrupt, now - thread.since);
  thread.state = Fiber::State::running;
  thread.cpu = cpu;
  thread.since = now;
  thread.is_new = false;
  agenda_.set(thread.number, thread.clock);
  set_paces(cpu, now);
  arm_slice_timer(cpu, now);
}

/// For the threads on this CPU's core, which share it equally.
void Kernel::set_paces(int cpu, Tick now) {
  const int busy = busy_in_core_[layout_[cpu].core];
  const double pace = (busy > 1 ? busy / model_.cpu.smt_gain : 1) / layout_[cpu].speed;
  for (const int sibling : layout_.siblings(cpu)) {
    Fiber* const thread = cpus_[sibling].running;
    if (thread == nullptr || thread->pace == pace) continue;
    thread->count_work(now);
    // A computation that will now end sooner than it had planned is woken to plan again.
    if (thread->is_computing && pace < thread->pace) {
      thread->clock = std::min(thread->clock, thread->work_counted_at);
      agenda_.set(thread->number, thread->clock);
    }
    thread->pace = pace;
  }
}

void Kernel::take_cpu(Fiber& thread, Tick now) {
  cpus_[thread.cpu].running = nullptr;
  cpus_[thread.cpu].idle_since = now;
  --busy_in_core_[layout_[thread.cpu].core];
  thread.count_work(now);
  set_paces(thread.cpu, now);
  if (has_quota(thread.cpu)) quota_.stop(thread.cpu, now);
  const bool frees_a_core = busy_in_core_[layout_[thread.cpu].core] == 0;
  const bool balances = frees_a_core && balance_at_ == no_tick && has_unlike_cpus_;
  if (balances) balance_at_ = now + balance_delay;
  if (balances || has_quota(thread.cpu)) arm_timer(now);

  const Tick used = now - thread.since;
  if (!layout_.is_outside(thread.cpu)) cpu_time_ += used;
  thread.cpu_time += used;
  thread.slice_left -= used;
  thread.since = now;
  thread.state = Fiber::State::queued;
  agenda_.set(thread.number, no_tick);
}

void Kernel::refill(int cpu, Tick now) {
  if (queued_ == 0) return;
  Fiber* next = nullptr;
  if (!cpus_[cpu].queue.empty()) {
    next = cpus_[cpu].queue.front();
  } else {
    for (const Processor& other : cpus_) {
      if (next != nullptr && other.queue.size() <= cpus_[next->cpu].queue.size()) continue;
      const auto movable =
          std::ranges::find_if(other.queue, [cpu](Fiber* thread) { return thread->may_use(cpu); });
      if (movable != other.queue.end()) next = *movable;
    }
  }
  if (next == nullptr) return;
  dequeue(*next, now);
  give_cpu(*next, cpu, now);
}

void Kernel::enqueue(Fiber& thread, int cpu, bool at_front, Tick now) {
  std::deque<Fiber*>& queue = cpus_[cpu].queue;
  if (at_front && !queue.empty()) agenda_.set(queue.front()->number, no_tick);
  queue.insert(at_front ? queue.begin() : queue.end(), &thread);
  ++queued_;
  if (cpu != thread.cpu && !thread.is_new) ++migrations_;
  thread.state = Fiber::State::queued;
  thread.cpu = cpu;
  agenda_.set(thread.number, no_tick);
  arm_slice_timer(cpu, now);
}

void Kernel::dequeue(Fiber& thread, Tick now) {
  std::deque<Fiber*>& queue = cpus_[thread.cpu].queue;
  queue.erase(std::ranges::find(queue, &thread));
  --queued_;
  agenda_.set(thread.number, no_tick);
  arm_slice_timer(thread.cpu, now);
}

void Kernel::arm_slice_timer(int cpu, Tick now) {
  const Fiber* const running = cpus_[cpu].running;
  const std::deque<Fiber*>& queue = cpus_[cpu].queue;
  if (running == nullptr || queue.empty()) return;
  // The slice starts after the switch, or a short enough slice would never get anything done.
  const Tick end = running->since + model_.kernel.context_switch + running->slice_left;
  agenda_.set(queue.front()->number, std::max(now, end));
}

Tick Kernel::cpu_time(Tick now) const {
  Tick total = cpu_time_;
  for (const Processor& cpu : std::span(cpus_).first(layout_.inside())) {
    if (cpu.running != nullptr) total += now - cpu.running->since;
  }
  return total;
}

void Kernel::report(std::map<std::string, std::uint64_t>& counters) const {
  counters["machine_thread_switches"] = switches_;
  counters["machine_thread_preemptions"] = preemptions_;
  counters["machine_thread_migrations"] = migrations_;
  if (model_.quota.time == 0) return;
  counters["machine_throttled_ns"] = throttled_time_;
  counters["machine_throttled_periods"] = quota_.throttled_periods();
}

}  // namespace gmplab::sim
