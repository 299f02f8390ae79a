#include <gmplab/outside.hpp>
#include <system_error>

#include "scheduler/checkpoint.hpp"
#include "scheduler/gate.hpp"
#include "scheduler/solo.hpp"

namespace gmplab {
namespace {

/// The run of the calling G or OutsideThread. Throws std::logic_error for any other caller.
core::Scheduler& callers_run(const char* call) {
  const core::M* m = core::current_m();
  return (m != nullptr && m->is_extra ? *m : core::running_m(call)).self.scheduler;
}

void note_ended(core::Scheduler& s, core::ExtraM& m) {
  if (s.outside_threads.note_ended(m) && s.run_is_over()) s.sysmon.wake();
}

}  // namespace

OutsideThread::OutsideThread(std::function<void(const OutsideThread&)> body) {
  const detail::RuntimeCall call;
  core::Scheduler& s = callers_run("gmplab::OutsideThread");
  m_ = &s.outside_threads.note_started(s, *this);
  has_own_cpu_ = m_->own_cpu != none;
  const auto main = [this, &s, body = std::move(body)] {
    core::set_current_m(m_);
    body(*this);
    leave_company(*m_);
    core::set_current_m(nullptr);
    note_ended(s, *m_);
  };
  if (thread_.start(main, has_own_cpu_ ? CpuSet{m_->own_cpu} : s.config.cpus)) return;
  s.outside_threads.note_destroyed(*this);
  note_ended(s, *m_);
  throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again),
                          "cannot start an OutsideThread");
}

OutsideThread::~OutsideThread() {
  const platform::Unmetered harness;
  join();
  const core::Caller caller;
  if (caller.actor() != nullptr) caller.actor()->scheduler.outside_threads.note_destroyed(*this);
}

Duration OutsideThread::lock_wait() const { return m_->lock_wait; }

OutsideStatus outside_status() {
  const detail::RuntimeCall call;
  core::Scheduler& s = callers_run("gmplab::outside_status");
  OutsideStatus status = s.outside_threads.status();
  status.is_off_machine = s.config.outside_is_off_machine;
  return status;
}

}  // namespace gmplab
