#pragma once

// An open-loop server: requests arrive on a plan, whether or not earlier ones are done.
//
// Generator threads outside the scheduler submit one G for each request, or have the root G start
// it. Latency counts from the planned arrival, so a stall anywhere, the generators included, counts
// for every request that it delays.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <memory>
#include <vector>

#include "open_loop/arrival_socket.hpp"
#include "open_loop/arrivals.hpp"
#include "open_loop/generators.hpp"
#include "open_loop/ledger.hpp"

namespace gmplab::workload {

/// The generators, the timing and the accounts. A derived class says how a request is served.
class OpenLoop : public Workload {
 public:
  using Request = traffic::Request;
  using Window = traffic::Window;

  /// `own`, and those that every open-loop server has.
  static std::vector<Parameter> parameters(std::vector<Parameter> own);

  /// Throws BadInput.
  OpenLoop(const Setup& setup, const traffic::Arrivals& arrivals);

  bool wants_outside_cpu() const override { return true; }

  void prepare() override { ledger_ = std::make_unique<traffic::Ledger>(*arrivals_, procs_); }

  void run() override;

  void report(Report& report) const override {
    ledger_->report(report, tallies_.sum(), generator_);
  }

 protected:
  /// Where the plan's time starts. It is set before the first request is submitted.
  Time origin() const { return origin_; }
  /// When the generator stopped waiting for the last requests, in the plan's time.
  Duration closed_at() const { return closed_at_; }
  /// Whether it has by now.
  bool is_closed() const { return closed_.load(); }
  /// How many there are, warm-up included. Only after `prepare`.
  std::int64_t requests() const { return ledger_->requests(); }

  /// Computes for `service`, unless the generator has stopped waiting. Returns `service`.
  Duration perform(Duration service) const {
    if (!closed_.load()) work(service);
    return service;
  }

 private:
  /// Called on the root G, once the generators have been started.
  virtual void on_start() {}
  /// The options of the request's G, except for its P. Called ahead of its arrival, one call at a
  /// time.
  virtual GoOptions options_for(const Request& /*request*/) const { return {}; }
  /// Serves the request, on its own G. Returns the service that it has performed.
  virtual Duration handle(const Request& request) = 0;
  /// Called on that G afterwards, unless the generator has stopped waiting for the request.
  virtual void on_finish(const Request& /*request*/, Duration /*latency*/) {}

  Duration elapsed() const { return Clock::now() - origin_; }

  // The generators' side.

  Delivery prepare_delivery(const Request& request);
  bool submit_g(const Delivery& delivery);
  void drain(const OutsideThread& thread);
  std::int64_t finished() const;

  // The server's side.

  void receive(ArrivalSocket& socket) {
    const auto arrivals = arrivals_->copy();
    socket.receive_all([&] {
      if (const auto request = arrivals->next()) {
        go(options_for(*request), [this, request = *request] { serve(request); });
      }
    });
  }

  void serve(const Request& request) {
    if (closed_.load()) return;
    if (server_stall_.length() > Duration(0)) hold_through_stall();
    const Duration served = handle(request);
    const Duration now = elapsed();
    if (closed_.load()) return;
    ledger_->finish(request, now, served, tallies_.local());
    on_finish(request, now - request.arrival);
    finished_.local().fetch_add(1);
  }

  /// It keeps its P while it blocks, so that the P stands still too, as if the process were paused.
  void hold_through_stall() const {
    const detail::RuntimeCall not_to_be_forced;
    const Duration now = elapsed();
    if (server_stall_.holds(now)) block_thread(server_stall_.end - now);
  }

  // Every request reads these, and nothing writes them while requests arrive.
  int procs_;
  std::unique_ptr<const traffic::Arrivals> arrivals_;
  Duration drain_;
  bool through_poller_;
  /// How many Ps are drawn for a request, of which it goes to the least busy.
  int choices_;
  int most_generators_;
  std::unique_ptr<traffic::Ledger> ledger_;
  Window server_stall_;
  Window generator_stall_;
  Time origin_;
  Atomic<bool> closed_{false};
  PerP<traffic::Tally> tallies_;
  /// A generator reads these, but only after the last request.
  PerP<Atomic<std::int64_t>> finished_;

  // Only the generators write these.
  alignas(2 * platform::cache_line) Random routing_;
  Duration closed_at_{0};
  traffic::GeneratorLog generator_;
};

}  // namespace gmplab::workload
