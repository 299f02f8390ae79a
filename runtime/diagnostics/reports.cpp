#include "diagnostics/reports.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gmplab::core {
namespace {

constexpr std::size_t most_listed = 100;

const char* waiting_for(detail::WaitReason reason) {
  switch (reason) {
    case detail::WaitReason::send:
      return "to send on a channel";
    case detail::WaitReason::receive:
      return "to receive from a channel";
    case detail::WaitReason::wait_group:
      return "for a WaitGroup";
    case detail::WaitReason::mutex:
      return "for a Mutex";
    case detail::WaitReason::select:
      return "in a select";
    case detail::WaitReason::rw_mutex:
      return "for an RWMutex";
    case detail::WaitReason::cond:
      return "for a Cond";
    case detail::WaitReason::once:
      return "for a Once";
    case detail::WaitReason::semaphore:
      return "for a Semaphore";
    case detail::WaitReason::join:
      return "to join a G";
    case detail::WaitReason::io:
      return "for a socket or pipe";
    case detail::WaitReason::collector:
      return "for the collector";
    case detail::WaitReason::sleep:
    case detail::WaitReason::timer:
      break;
  }
  return "for a time that never comes";
}

[[gnu::no_sanitize("thread")]] std::string describe_doing(const M& m) {
  if (const P* p = m.real_p())
    return fmt::format("holds P {} and does not reach a checkpoint", p->id);
  if (m.claim.peek() == Claim::none) return "is in a blocking call";
  return "has lost its P, and does not reach a checkpoint";
}

}  // namespace

[[gnu::no_sanitize("thread")]] std::string describe_stuck_gs(const Scheduler& s) {
  std::string text;
  std::size_t listed = 0;
  for (const auto& m : s.threads.ms(AtRest())) {
    if (m->g == nullptr || ++listed > most_listed) continue;
    const std::uint64_t id = m->g->id;
    const Site site = {m->g->file, m->g->line};
    text += fmt::format("\n  G {} (spawned at {}:{}) ", id, site.file, site.line);
    text += describe_doing(*m);
  }
  if (listed > most_listed) text += fmt::format("\n  and {} more", listed - most_listed);
  return text;
}

std::string describe_deadlock(const Scheduler& s) {
  std::vector<const G*> left;
  s.gs.for_each_live([&](const G& g) {
    if (!g.rests()) left.push_back(&g);
  });
  std::sort(left.begin(), left.end(), [](const G* a, const G* b) { return a->id < b->id; });

  std::string text = "deadlock: every G is parked, and nothing can wake one";
  for (std::size_t i = 0; i < std::min(left.size(), most_listed); ++i) {
    const G& g = *left[i];
    text += fmt::format("\n  G {} (spawned at {}:{}) ", g.id, g.file, g.line);
    text += g.state == G::State::waiting ? fmt::format("waits {}", waiting_for(g.waits_for))
                                         : "is runnable, but no P will find it";
  }
  if (left.size() > most_listed) text += fmt::format("\n  and {} more", left.size() - most_listed);
  return text;
}

}  // namespace gmplab::core
