#include "open_loop/open_loop.hpp"

#include <algorithm>
#include <optional>

#include "open_loop/synthetic_arrivals.hpp"

namespace gmplab::workload {
namespace {

int choices_for(const std::string& arrive, int procs) {
  if (arrive == "two-choices") return std::min(2, procs);
  return arrive == "random" ? 1 : 0;
}

}  // namespace

std::vector<Parameter> OpenLoop::parameters(std::vector<Parameter> own) {
  own.insert(own.end(),
             {Parameter::choice("arrive", {"global", "random", "two-choices", "poller"},
                                "A request is submitted to no P, a random one or the less busy of "
                                "two; or a G reads it from a socket"),
              Parameter::integer("generators", 0, 0, 1024, "threads",
                                 "The most threads that deliver requests; 0 for as many as are "
                                 "needed and can have a CPU of their own"),
              Parameter::duration("drain", "1s", "0", "86400s",
                                  "How long the last requests get before they count as unfinished"),
              Parameter::duration("stall", "0", "0", "3600s", "The length of one injected stall"),
              Parameter::duration("stall_at", "0", "0", "86400s",
                                  "When it starts, from the end of the warm-up"),
              Parameter::choice("stall_in", {"server", "generator"}, "What stands still")});
  return own;
}

OpenLoop::OpenLoop(const Setup& setup, const traffic::Arrivals& arrivals)
    : procs_(setup.procs),
      arrivals_(arrivals.copy()),
      drain_(setup.settings.duration("drain")),
      through_poller_(setup.settings.text("arrive") == "poller"),
      choices_(choices_for(setup.settings.text("arrive"), setup.procs)),
      most_generators_(setup.settings.count("generators")),
      tallies_(setup.procs),
      finished_(setup.procs),
      routing_(traffic::SyntheticArrivals::spare_random(setup.seed)) {
  const Duration start = arrivals.warmup() + setup.settings.duration("stall_at");
  Window& stall = setup.settings.text("stall_in") == "server" ? server_stall_ : generator_stall_;
  stall = {start, start + setup.settings.duration("stall")};
}

void OpenLoop::run() {
  std::optional<ArrivalSocket> socket;
  if (through_poller_) socket.emplace();
  Generators::Steps steps;
  steps.prepare = [this](const Request& request) { return prepare_delivery(request); };
  steps.deliver = [&](const OutsideThread& thread, const Delivery& delivery) {
    return socket ? socket->send(thread) : submit_g(delivery);
  };
  steps.finish = [&](const OutsideThread& thread) {
    if (socket) socket->hang_up();
    drain(thread);
  };

  Generators generators(*arrivals_, *ledger_, most_generators_, std::move(steps));
  generators.start(origin_);
  on_start();
  if (socket) receive(*socket);
  generator_ = generators.wait();
  generator_.closed_at = closed_at_;
  if (socket) socket->check();
}

Delivery OpenLoop::prepare_delivery(const Request& request) {
  const bool is_stalled = generator_stall_.holds(request.arrival);
  Delivery delivery{request, is_stalled ? generator_stall_.end : request.arrival};
  if (through_poller_) return delivery;
  delivery.options = options_for(request);
  if (choices_ >= 1) delivery.options.p = routing_.below(procs_);
  if (choices_ == 2)
    delivery.other_p = (delivery.options.p + 1 + routing_.below(procs_ - 1)) % procs_;
  return delivery;
}

bool OpenLoop::submit_g(const Delivery& delivery) {
  GoOptions options = delivery.options;
  if (delivery.other_p != none && backlog(delivery.other_p) < backlog(options.p)) {
    options.p = delivery.other_p;
  }
  return submit(options, [this, request = delivery.request] { serve(request); });
}

/// Waits for the last requests, and then gives up on any that are left.
void OpenLoop::drain(const OutsideThread& thread) {
  const Duration poll =
      std::max<Duration>(arrivals_->mean_service(), std::chrono::microseconds(100));
  const Duration limit = elapsed() + drain_;
  while (finished() < ledger_->requests() && elapsed() < limit) {
    thread.wait_until(origin_ + std::min(elapsed() + poll, limit));
  }
  closed_.store(true);
  closed_at_ = elapsed();
}

std::int64_t OpenLoop::finished() const {
  std::int64_t sum = 0;
  finished_.for_each([&](const Atomic<std::int64_t>& count) { sum += count.load(); });
  return sum;
}

}  // namespace gmplab::workload
