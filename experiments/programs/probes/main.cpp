#include <cstdio>
#include <exception>
#include <gmplab/errors.hpp>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

Readings probe(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "topology") return export_host(words[1]);
  if (words.size() >= 2 && words.size() % 2 == 0) {
    Overrides settings;
    for (std::size_t key = 2; key < words.size(); key += 2) settings[words[key]] = words[key + 1];
    if (words[0] == "machine") return probe_machine(words[1], settings);
    if (words[0] == "stacks") return probe_stacks(words[1], settings);
    if (words[0] == "runtime") return probe_runtime(words[1], settings);
  }
  throw BadInput(
      "`gmplab calibrate` runs this program, with 'topology FILE', or with 'machine', 'stacks' or "
      "'runtime', "
      "a machine's name, and pairs of a key and its value");
}

}  // namespace
}  // namespace gmplab::calibration

int main(int count, char** words) {
  try {
    for (const auto& [name, value] : gmplab::calibration::probe({words + 1, words + count})) {
      std::printf("%s %.3f\n", name.c_str(), value);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
