// A G runs until it parks, yields or ends. Nothing is spent on switching, but short Gs wait behind
// long ones, and two Gs that wake each other through a next slot keep their P for ever.

#include <gmplab/policy/preempt.hpp>

namespace gmplab::policy {
namespace {

class NoPreempt final : public PreemptPolicy {};

const Register<NoPreempt> registered("none", "a G runs until it parks, yields or ends");

}  // namespace
}  // namespace gmplab::policy
