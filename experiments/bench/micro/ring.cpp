// A P's local queue by itself, on one thread: its cost when no cache line has to travel.

#include <gmplab/policy/ring.hpp>

#include "micro.hpp"

namespace gmplab::micro {
namespace {

constexpr int capacity = 256;

void push_and_pop(State& state) {
  policy::Ring ring(capacity);
  policy::G g;
  policy::G* const one = &g;
  while (state.KeepRunning()) {
    ring.push({&one, 1});
    if (ring.pop() != one) return state.SkipWithError("the ring lost a G");
  }
}

void push_and_steal(State& state) {
  policy::Ring ring(capacity);
  policy::G g;
  const std::vector<policy::G*> batch(state.range(0), &g);
  std::vector<policy::G*> stolen(batch.size());
  while (state.KeepRunning()) {
    ring.push(batch);
    if (ring.steal(stolen) != std::ssize(batch)) return state.SkipWithError("the ring lost a G");
  }
}

BENCHMARK(push_and_pop)->Name("ring/pop")->Apply(time_whole_process);
BENCHMARK(push_and_steal)
    ->Name("ring/steal")
    ->ArgName("gs")
    ->Arg(1)
    ->Arg(capacity / 2)
    ->Apply(time_whole_process);

}  // namespace
}  // namespace gmplab::micro
