#include <gmplab/outside.hpp>
#include <mutex>
#include <system_error>

#include "scheduler/dispatch.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/sysmon.hpp"

namespace gmplab {
namespace {

void count_out(core::Scheduler& s) {
  const std::lock_guard held(s.idle_lock);
  if (--s.idle.outside_threads == 0 && s.stopping()) core::rouse_sysmon(s);
}

}  // namespace

OutsideThread::OutsideThread(std::function<void(const OutsideThread&)> body) {
  core::Scheduler& s = core::running_m("gmplab::OutsideThread").self.scheduler;
  has_own_cpu_ = !s.plan.outside_cpus.empty();
  {
    const std::lock_guard held(s.idle_lock);
    ++s.idle.outside_threads;
  }
  const auto main = [this, &s, body = std::move(body)] {
    body(*this);
    count_out(s);
  };
  if (!thread_.start(main, has_own_cpu_ ? s.plan.outside_cpus : s.plan.cpus)) {
    count_out(s);
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                            "cannot start an OutsideThread");
  }
  const std::lock_guard held(s.idle_lock);
  s.outcome.outside.push_back(this);
}

OutsideThread::~OutsideThread() {
  join();
  const core::Caller caller;
  if (caller.actor() == nullptr) return;
  core::Scheduler& s = caller.actor()->scheduler;
  const std::lock_guard held(s.idle_lock);
  std::erase(s.outcome.outside, this);
}

}  // namespace gmplab
