#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <gmplab/errors.hpp>
#include <gmplab/topology.hpp>

#include "platform/linux/affinity.hpp"

namespace gmplab {
namespace {

[[noreturn]] void reject(std::string_view list, std::string_view cause) {
  throw BadInput(fmt::format("'{}' is not a list of CPUs: {}; write one like 0-3,8", list, cause));
}

int parse_cpu(std::string_view list, std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(" \t"), word.size()));
  word = word.substr(0, word.find_last_not_of(" \t\r\n") + 1);
  if (word.empty()) reject(list, "a number is missing");

  unsigned int cpu = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, cpu);
  if (error != std::errc() || stop != end || cpu >= platform::cpu_number_limit) {
    reject(list,
           fmt::format("'{}' is not a number from 0 to {}", word, platform::cpu_number_limit - 1));
  }
  return static_cast<int>(cpu);
}

}  // namespace

CpuSet parse_cpu_set(std::string_view list) {
  if (list.empty()) return {};
  std::vector<bool> listed(platform::cpu_number_limit);
  for (std::size_t start = 0; start <= list.size();) {
    const std::string_view range = list.substr(start, list.find(',', start) - start);
    const std::size_t dash = range.find('-');
    const int first = parse_cpu(list, range.substr(0, dash));
    const int last = dash == range.npos ? first : parse_cpu(list, range.substr(dash + 1));
    if (last < first) reject(list, fmt::format("'{}' runs backwards", range));
    std::fill(listed.begin() + first, listed.begin() + last + 1, true);
    start += range.size() + 1;
  }

  CpuSet cpus;
  for (int cpu = 0; cpu < platform::cpu_number_limit; ++cpu) {
    if (listed[cpu]) cpus.push_back(cpu);
  }
  return cpus;
}

std::string format_cpu_set(const CpuSet& cpus) {
  std::string list;
  for (std::size_t first = 0; first < cpus.size();) {
    std::size_t last = first;
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    if (first > 0) list += ',';
    list += std::to_string(cpus[first]);
    if (last > first) list += fmt::format("-{}", cpus[last]);
    first = last + 1;
  }
  return list;
}

}  // namespace gmplab
