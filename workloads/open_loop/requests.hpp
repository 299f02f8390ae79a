#pragma once

// An open-loop server whose traffic is drawn at random.

#include <vector>

#include "open_loop/open_loop.hpp"
#include "open_loop/synthetic_arrivals.hpp"

namespace gmplab::workload {

class Requests : public OpenLoop {
 public:
  static std::vector<Parameter> parameters(std::string_view mean = "20us") {
    return OpenLoop::parameters(traffic::SyntheticArrivals::parameters(mean));
  }

  explicit Requests(const Setup& setup)
      : OpenLoop(setup, traffic::SyntheticArrivals(setup)), plan_(setup) {}

 protected:
  Duration handle(const Request& request) override {
    if (plan_.fanout() == 1) return perform(request.service);
    const Chan<Duration> replies(plan_.fanout());
    plan_.for_each_task(request.index, [&](Duration service) {
      go([=, this] { replies.send(perform(service)); });
    });
    Duration served{0};
    for (int task = 0; task < plan_.fanout(); ++task)
      served += replies.recv().value_or(Duration(0));
    return served;
  }

 private:
  // Aligned to keep it, which every request reads, off the lines that the generator writes.
  alignas(2 * platform::cache_line) const traffic::SyntheticArrivals plan_;
};

}  // namespace gmplab::workload
