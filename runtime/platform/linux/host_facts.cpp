#include "platform/linux/host_facts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <fstream>
#include <set>

namespace gmplab::platform {
namespace {

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  return std::getline(file, line) ? line : "unknown";
}

std::string kernel() {
  utsname names{};
  uname(&names);
  return fmt::format("{} {} {}", names.sysname, names.release, names.machine);
}

/// An Arm CPU has no name in /proc/cpuinfo, only the numbers of its maker and model.
std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  std::string implementer;
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    std::string value = line.substr(colon + 2);
    if (line.starts_with("model name")) return value;
    if (line.starts_with("CPU implementer")) implementer = value;
    if (line.starts_with("CPU part")) {
      return fmt::format("implementer {} part {}", implementer, value);
    }
  }
  return "unknown";
}

std::string governors(const CpuSet& cpus) {
  std::set<std::string> names;
  for (const int cpu : cpus) {
    names.insert(
        first_line(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_governor", cpu)));
  }
  return names.empty() ? "unknown" : fmt::to_string(fmt::join(names, ","));
}

/// The file lists every mode, with the one in force in brackets.
std::string huge_page_mode() {
  const std::string modes = first_line("/sys/kernel/mm/transparent_hugepage/enabled");
  const std::size_t start = modes.find('[') + 1;
  return modes.substr(start, modes.find(']') - start);
}

}  // namespace

std::map<std::string, std::string> host_facts(const CpuSet& cpus) {
  return {{"compiler", GMPLAB_COMPILER}, {"flags", GMPLAB_COMPILER_FLAGS},
          {"kernel", kernel()},          {"cpu", cpu_model()},
          {"governor", governors(cpus)}, {"transparent_hugepages", huge_page_mode()}};
}

}  // namespace gmplab::platform
