// Solos that begin and end all the time, while several threads update the same words.

#include <gmplab/gmplab.hpp>
#include <gmplab/platform/thread.hpp>

#include "checker/scenarios/interleaving.hpp"

namespace gmplab::check {
namespace {

/// One G never stops counting. Gs on other Ms and a foreign thread wake now and then, and count
/// too.
void interrupted_solos(Random random) {
  constexpr int visits = 12;
  SoloAtomic<int> count{0};
  int added = 0;
  int visitors = 0;
  const auto add = [&] {
    count.fetch_add(1);
    ++added;
  };
  const auto visit = [&](auto sleep) {
    for (int i = 0; i < visits; ++i) {
      sleep(any_time(random) / 8);
      for (int left = random.below(4); left >= 0; --left) add();
    }
    --visitors;
  };

  platform::Thread foreign;
  visitors = 2;
  if (!foreign.start([&] { visit(platform::sleep); }, platform::binding())) --visitors;
  WaitGroup sleeper;
  sleeper.go([&] { visit([](Duration time) { sleep_for(time); }); });
  yield();
  for (int round = 0; round < 400 && visitors > 0; ++round) {
    add();
    work(any_time(random) / 64);
  }
  sleeper.wait();
  blocking([&] { foreign.join(); });
  require(count.load() == added, "an update of a SoloAtomic was lost");
}

const RegisterInterleavings of_solos({{"interrupted-solos", interrupted_solos}});

}  // namespace
}  // namespace gmplab::check
