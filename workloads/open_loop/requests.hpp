#pragma once

// An open-loop server whose traffic is drawn at random.

#include <vector>

#include "open_loop/open_loop.hpp"
#include "open_loop/synthetic.hpp"

namespace gmplab::workload {

class Requests : public OpenLoop {
 public:
  static std::vector<Parameter> parameters() {
    return OpenLoop::parameters(traffic::Plan::parameters());
  }

  explicit Requests(const Setup& setup) : Requests(setup, traffic::Plan(setup)) {}

 protected:
  Duration handle(const Request& request) override;

 private:
  Requests(const Setup& setup, const traffic::Plan& plan) : OpenLoop(setup, plan), plan_(plan) {}

  // Every request reads this, and the generator writes what lies before it.
  alignas(2 * platform::cache_line) const traffic::Plan plan_;
};

}  // namespace gmplab::workload
