#pragma once

// An open-loop server: requests arrive on a plan, whether or not earlier ones are done.
//
// A generator thread outside the scheduler submits one G for each request, or has the root G start
// it. Latency counts from the planned arrival, so a stall anywhere, the generator included, counts
// for every request that it delays.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <memory>
#include <optional>
#include <vector>

#include "open_loop/arrival_socket.hpp"
#include "open_loop/arrivals.hpp"
#include "open_loop/ledger.hpp"

namespace gmplab::workload {

/// Chooses the P that a request is submitted to.
class Router {
 public:
  Router(const std::string& arrive, int procs, Random random)
      : choices_(arrive == "two-choices" ? std::min(2, procs) : (arrive == "random" ? 1 : 0)),
        procs_(procs),
        random_(random) {}

  int choose() {
    if (choices_ == 0) return none;
    const int first = random_.below(procs_);
    if (choices_ == 1) return first;
    const int second = (first + 1 + random_.below(procs_ - 1)) % procs_;
    return backlog(second) < backlog(first) ? second : first;
  }

 private:
  int choices_;
  int procs_;
  Random random_;
};

/// The generator, the timing and the accounts. A derived class says how a request is served.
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

  void run() override {
    std::optional<ArrivalSocket> socket;
    if (through_poller_) socket.emplace();
    WaitGroup generating(1);
    const OutsideThread generator([&](const OutsideThread& thread) {
      origin_ = Clock::now();
      if (socket) {
        generate(thread, [&](const Request& /*request*/) { return socket->send(thread); });
        socket->hang_up();
      } else {
        generate(thread, [&](const Request& request) { return submit_g(request); });
      }
      drain(thread);
      generator_.cpu = platform::thread_cpu_time();
      generating.done();
    });
    generator_.has_own_cpu = generator.has_own_cpu();
    if (socket) receive(*socket);
    generating.wait();
    if (socket) socket->check();
  }

  void report(Report& report) const override {
    ledger_->report(report, tallies_.sum(), generator_);
  }

 protected:
  /// Where the plan's time starts. It is set before the first request is submitted.
  Time origin() const { return origin_; }
  /// When the generator stopped waiting for the last requests, in the plan's time.
  Duration closed_at() const { return generator_.closed_at; }

  /// Computes for `service`, unless the generator has stopped waiting. Returns `service`.
  Duration perform(Duration service) const {
    if (!closed_.load()) work(service);
    return service;
  }

 private:
  /// The options of the request's G, except for its P. Called on the thread that starts that G.
  virtual GoOptions options_for(const Request& /*request*/) const { return {}; }
  /// Serves the request, on its own G. Returns the service that it has performed.
  virtual Duration handle(const Request& request) = 0;
  /// Called on that G afterwards, unless the generator has stopped waiting for the request.
  virtual void on_finish(const Request& /*request*/, Duration /*latency*/) {}

  Duration elapsed() const { return Clock::now() - origin_; }

  // The generator's side.

  template <class Deliver>
  void generate(const OutsideThread& thread, Deliver deliver) {
    const auto arrivals = arrivals_->copy();
    while (const auto request = arrivals->next()) {
      const bool stalled = generator_stall_.holds(request->arrival);
      const Duration due = stalled ? generator_stall_.end : request->arrival;
      if (elapsed() < due) thread.wait_until(origin_ + due);
      if (ledger_->measures(*request)) generator_.lag.add(elapsed() - request->arrival);
      if (!deliver(*request)) return;
    }
  }

  bool submit_g(const Request& request) {
    GoOptions options = options_for(request);
    options.p = router_.choose();
    return submit(options, [this, request] { serve(request); });
  }

  /// Waits for the last requests, and then gives up on any that are left.
  void drain(const OutsideThread& thread) {
    const Duration poll =
        std::max<Duration>(arrivals_->mean_service(), std::chrono::microseconds(100));
    const Duration limit = elapsed() + drain_;
    while (finished() < ledger_->requests() && elapsed() < limit) {
      thread.wait_until(origin_ + std::min(elapsed() + poll, limit));
    }
    closed_.store(true);
    generator_.closed_at = elapsed();
  }

  std::int64_t finished() const {
    std::int64_t sum = 0;
    finished_.for_each([&](const Atomic<std::int64_t>& count) { sum += count.load(); });
    return sum;
  }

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

  /// It blocks without `blocking`, so that the P stands still too, as if the process were paused.
  void hold_through_stall() const {
    const Duration now = elapsed();
    if (server_stall_.holds(now)) block_thread(server_stall_.end - now);
  }

  // Every request reads these, and nothing writes them while requests arrive.
  int procs_;
  std::unique_ptr<const traffic::Arrivals> arrivals_;
  Duration drain_;
  bool through_poller_;
  std::unique_ptr<traffic::Ledger> ledger_;
  Window server_stall_;
  Window generator_stall_;
  Time origin_;
  Atomic<bool> closed_{false};
  PerP<traffic::Tally> tallies_;
  /// The generator reads these, but only after its last request.
  PerP<Atomic<std::int64_t>> finished_;

  // Only the generator writes these.
  alignas(2 * platform::cache_line) Router router_;
  traffic::GeneratorLog generator_;
};

}  // namespace gmplab::workload
