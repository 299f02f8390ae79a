// Go's spinning: one search, and only while spinners are fewer than half the busy Ps.
//
// Wins by bounding the CPU that looking costs. Loses when work comes a few microseconds after the
// search has ended, and pays for a wake-up.

#include "limited.hpp"

namespace gmplab::policy {
namespace {

const Register<LimitedSpin> registered("limited",
                                       "one search, while spinners are few beside the busy Ps");

}  // namespace
}  // namespace gmplab::policy
