// A blocking call keeps its P to the end, as in a fixed thread pool. No call makes a thread, but
// the Gs behind it wait, and a call that needs one of them to run stalls the program.

#include <gmplab/policy/handoff.hpp>

namespace gmplab::policy {
namespace {

class NoHandoff final : public HandoffPolicy {};

const Register<NoHandoff> registered("never", "a blocking call keeps its P to the end");

}  // namespace
}  // namespace gmplab::policy
