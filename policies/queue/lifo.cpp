// Depth first, as in Cilk (Blumofe and Leiserson, JACM 1999). A P runs the newest G of its deque
// (Chase and Lev, SPAA 2005), which grows as needed, and thieves take the oldest.
//
// Wins in fork-join: memory follows the tree's depth, and one steal takes a whole subtree. Loses on
// fairness: an old G waits for as long as newer ones keep coming.

#include "depth_first.hpp"

namespace gmplab::policy {
namespace {

const Register<DepthFirst> registered(
    "lifo", "depth first: a Chase-Lev deque for each P, which runs its newest G");

}  // namespace
}  // namespace gmplab::policy
