// No stealing. It costs nothing, and suits queues that are shared anyway. With a queue for each
// P, a G waits for its own P however many others are idle.

#include <gmplab/policy/steal.hpp>

namespace gmplab::policy {
namespace {

class NoSteal final : public StealPolicy {
 public:
  Reach reach(int /*thief*/, int /*victim*/) const override { return Reach::none; }
  int victim(const View& /*view*/, int /*pass*/, int /*step*/) override { return none; }
};

const Register<NoSteal> registered("none", "no P takes another's Gs");

}  // namespace
}  // namespace gmplab::policy
