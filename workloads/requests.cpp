// An open-loop server whose requests only compute. `gc` builds on it, so its class is in
// open_loop/.

#include "open_loop/requests.hpp"

namespace gmplab::workload {
namespace {

const Register<Requests> registered("requests", "An open-loop server: tail latency against load",
                                    Requests::parameters());

}  // namespace
}  // namespace gmplab::workload
