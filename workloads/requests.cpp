#include "open_loop/requests.hpp"

namespace gmplab::workload {

Duration Requests::handle(const Request& request) {
  if (plan_.fanout() == 1) return perform(request.service);
  const Chan<Duration> replies(plan_.fanout());
  plan_.for_each_task(request.index,
                      [&](Duration service) { go([=, this] { replies.send(perform(service)); }); });
  Duration served{0};
  for (int task = 0; task < plan_.fanout(); ++task) served += replies.recv().value_or(Duration(0));
  return served;
}

namespace {

const Register<Requests> registered("requests", "An open-loop server: tail latency against load",
                                    Requests::parameters());

}  // namespace
}  // namespace gmplab::workload
