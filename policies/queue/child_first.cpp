// Cilk's work-first rule (Frigo, Leiserson and Randall, PLDI 1998). At every spawn the P runs the
// child at once, and leaves the spawner in its deque for a thief. One P so runs the program in the
// order of plain calls.
//
// Wins on memory: a loop that spawns a million Gs has one of them at a time for each P. Loses when
// such a loop has to spread over many Ps, since its one G has to be stolen each time.
//
// Cilk's spawn is little more than a call, and a stolen frame shares its stack. Here each child has
// a stack of its own, and can block.

#include "depth_first.hpp"

namespace gmplab::policy {
namespace {

class ChildFirst final : public DepthFirst {
 public:
  using DepthFirst::DepthFirst;

  Place place(const View& view, G& g, Reason reason) override {
    if (reason == Reason::stepped_back) return Place::local();
    if (reason != Reason::spawned || wants_another_p(view, g))
      return DepthFirst::place(view, g, reason);
    return Place::next().before_spawner();
  }
};

const Register<ChildFirst> registered(
    "child-first", "depth first; a new G runs at once, and thieves take its spawner");

}  // namespace
}  // namespace gmplab::policy
