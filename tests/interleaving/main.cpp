// Runs the scheduler through one interleaving for each seed. docs/interleaving.md is the guide.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <span>
#include <string>

#include "trial.hpp"

namespace {

/// In a process of its own, as a failure may be a crash and a stall always ends the process.
bool passes(const gmplab::test::Trial& trial) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      trial.run();
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      std::_Exit(1);
    }
    std::_Exit(0);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main(int count, char** arguments) try {
  const std::span words(arguments, count);
  if (count != 2 && count != 3) throw std::invalid_argument("it takes one seed or two");
  const std::uint64_t first = std::stoull(words[1]);
  const std::uint64_t last = std::stoull(words.back());
  if (last < first) throw std::invalid_argument("the last seed is below the first");

  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const gmplab::test::Trial trial(seed);
    if (passes(trial)) continue;
    std::cerr << "seed " << seed << " failed: " << trial.describe() << '\n'
              << "replay it with: " << words[0] << ' ' << seed << '\n';
    return 1;
  }
  std::cout << last - first + 1 << " interleavings passed\n";
} catch (const std::exception& error) {
  std::cerr << "usage: interleave FIRST_SEED [LAST_SEED] (" << error.what() << ")\n";
  return 2;
}
