#include "platform/linux/footprint.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <string>

namespace gmplab::platform {
namespace {

struct Usage {
  std::uint64_t resident = 0;
  std::uint64_t peak_resident = 0;
  std::uint64_t page_tables = 0;
};

Usage read_usage() {
  Usage usage;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    const auto bytes = [&] { return std::stoull(line.substr(line.find(':') + 1)) * 1024; };
    if (line.starts_with("VmRSS:")) usage.resident = bytes();
    if (line.starts_with("VmHWM:")) usage.peak_resident = bytes();
    if (line.starts_with("VmPTE:")) usage.page_tables = bytes();
  }
  return usage;
}

std::uint64_t most_page_tables(std::uint64_t now) {
  static std::atomic<std::uint64_t> most;
  std::uint64_t seen = most.load();
  while (seen < now && !most.compare_exchange_weak(seen, now)) {
  }
  return std::max(seen, now);
}

}  // namespace

std::uint64_t footprint() {
  const Usage usage = read_usage();
  return usage.resident + usage.page_tables;
}

std::uint64_t peak_footprint() {
  const Usage usage = read_usage();
  return usage.peak_resident + most_page_tables(usage.page_tables);
}

void remember_page_tables() { most_page_tables(read_usage().page_tables); }

}  // namespace gmplab::platform
