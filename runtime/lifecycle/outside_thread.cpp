#include <gmplab/outside.hpp>
#include <system_error>

#include "scheduler/dispatch.hpp"
#include "scheduler/gate.hpp"

namespace gmplab {
namespace {

using core::HeldIdleLock;

void note_ended(core::Scheduler& s) {
  const HeldIdleLock held(s.idle_lock);
  s.outside_threads.note_ended(held);
  if (s.outside_threads.running(held) == 0 && s.run_is_over()) s.sysmon.wake();
}

}  // namespace

OutsideThread::OutsideThread(std::function<void(const OutsideThread&)> body) {
  core::Scheduler& s = core::running_m("gmplab::OutsideThread").self.scheduler;
  has_own_cpu_ = !s.config.outside_cpus.empty();
  s.outside_threads.note_started(HeldIdleLock(s.idle_lock));
  const auto main = [this, &s, body = std::move(body)] {
    body(*this);
    note_ended(s);
  };
  if (!thread_.start(main, has_own_cpu_ ? s.config.outside_cpus : s.config.cpus)) {
    note_ended(s);
    throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                            "cannot start an OutsideThread");
  }
  s.outside_threads.add(*this, HeldIdleLock(s.idle_lock));
}

OutsideThread::~OutsideThread() {
  join();
  const core::Caller caller;
  if (caller.actor() == nullptr) return;
  core::Scheduler& s = caller.actor()->scheduler;
  s.outside_threads.remove(*this, HeldIdleLock(s.idle_lock));
}

}  // namespace gmplab
