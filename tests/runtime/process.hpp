#pragma once

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <thread>
#include <vector>

// This process, as the kernel sees it.

namespace gmplab::test {

inline std::set<int> numbers_in(const char* folder) {
  std::set<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    numbers.insert(std::stoi(entry.path().filename()));
  }
  return numbers;
}

inline std::set<int> descriptors() { return numbers_in("/proc/self/fd"); }

inline std::set<int> threads() {
  std::thread([] {}).join();  // ThreadSanitizer starts one of its own along with the first.
  return numbers_in("/proc/self/task");
}

inline std::set<int> threads_but(const std::set<int>& old) {
  std::set<int> now = numbers_in("/proc/self/task");
  std::erase_if(now, [&](int thread) { return old.contains(thread); });
  return now;
}

inline bool is_resident(void* page) {
  unsigned char state = 0;
  EXPECT_EQ(mincore(page, 1, &state), 0);
  return (state & 1U) != 0;
}

struct Mapped {
  bool holds(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - start < end - start;
  }
  /// `flag` is one of the two-letter VmFlags of proc(5).
  bool has(const std::string& flag) const { return flags.find(" " + flag) != std::string::npos; }

  std::uintptr_t start;
  std::uintptr_t end;
  std::string flags;
};

inline std::vector<Mapped> mappings() {
  std::vector<Mapped> all;
  std::ifstream file("/proc/self/smaps");
  for (std::string line; std::getline(file, line);) {
    if (const std::size_t dash = line.find('-'); dash < line.find(' ')) {
      all.push_back(
          {std::stoull(line, nullptr, 16), std::stoull(line.substr(dash + 1), nullptr, 16), {}});
    } else if (line.starts_with("VmFlags:")) {
      all.back().flags = line;
    }
  }
  return all;
}

}  // namespace gmplab::test
