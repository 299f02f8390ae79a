#include "platform/sim/kernel/kernel.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace gmplab::sim {

Kernel::Kernel(const Layout& layout, const Model& model, Agenda& agenda)
    : layout_(layout),
      model_(model),
      agenda_(agenda),
      cpus_(layout.size()),
      busy_in_core_(layout.size()),
      busy_in_cache_(layout.size()) {}

void Kernel::admit(Fiber& thread, Tick now) {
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
  if (thread.state == Fiber::State::queued) {
    dequeue(thread, now);
    place(thread, now);
  } else if (thread.state == Fiber::State::running && !thread.may_use(thread.cpu)) {
    take_cpu(thread, now);
    refill(thread.cpu, now);
    if (!thread.spinning) thread.clock = after(thread.clock, model_.kernel.migrate);
    place(thread, now);
  }
}

std::optional<int> Kernel::idle_cpu_for(const Fiber& thread) const {
  const bool spread = thread.is_new && model_.kernel.spread_new_threads;
  if (!spread && busy_in_core_[layout_[thread.cpu].core] == 0 && thread.may_use(thread.cpu)) {
    return thread.cpu;
  }
  const auto rank = [&](int cpu) {
    return std::tuple(busy_in_core_[layout_[cpu].core],
                      spread ? busy_in_cache_[layout_[cpu].cache] : 0,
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
  ++switches_;
  if (cpu != thread.cpu && !thread.is_new) ++migrations_;
  cpus_[cpu].running = &thread;
  ++busy_in_core_[layout_[cpu].core];
  ++busy_in_cache_[layout_[cpu].cache];

  const bool slept_deeply = now - cpus_[cpu].idle_since > model_.kernel.idle_after;
  const Tick back =
      now + model_.kernel.context_switch + (slept_deeply ? model_.kernel.idle_exit : 0);
  // Work that it was in the middle of is put off by the time that it had no CPU.
  thread.clock =
      thread.spinning ? std::max(thread.clock, back) : after(back, thread.clock - thread.since);
  thread.state = Fiber::State::running;
  thread.cpu = cpu;
  thread.since = now;
  thread.is_new = false;
  agenda_.set(thread.number, thread.clock);
  arm_slice_timer(cpu, now);
}

void Kernel::take_cpu(Fiber& thread, Tick now) {
  cpus_[thread.cpu].running = nullptr;
  cpus_[thread.cpu].idle_since = now;
  --busy_in_core_[layout_[thread.cpu].core];
  --busy_in_cache_[layout_[thread.cpu].cache];

  const Tick used = now - thread.since;
  cpu_time_ += used;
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
  for (const Processor& cpu : cpus_) {
    if (cpu.running != nullptr) total += now - cpu.running->since;
  }
  return total;
}

void Kernel::report(std::map<std::string, std::uint64_t>& counters) const {
  counters["machine_thread_switches"] = switches_;
  counters["machine_thread_preemptions"] = preemptions_;
  counters["machine_thread_migrations"] = migrations_;
}

}  // namespace gmplab::sim
