#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

// What the C++ peers share: a request on standard input, and a record on standard output.

namespace peer {

struct Request {
  /// The value of a workload's setting. Ends the process if it is missing.
  std::int64_t integer(const std::string& name) const;
  /// Refuses a setting of gmplab's workload that a peer would otherwise ignore.
  void require(const std::string& name, const std::string& only) const;

  std::string workload;
  int procs = 0;
  std::map<std::string, std::string> settings;
};

struct Timing {
  std::chrono::nanoseconds wall;
  std::chrono::nanoseconds cpu;
  /// In bytes, page tables included.
  std::int64_t peak_memory;
};

struct Record {
  Timing timing;
  std::int64_t ops;
  std::string name;
  std::int64_t value;
  std::int64_t expected;
  std::vector<std::string> flags = {};
};

Request read_request();
/// Times `run`. The CPU time and the memory are those of `process`, or else of this one.
Timing measure(const std::function<void()>& run, pid_t process = 0);
/// These two end the process at once, whatever its other threads are doing.
[[noreturn]] void finish(const Record& record);
[[noreturn]] void fail(const std::string& cause);

/// Returns the result of a system call, or ends the process if the call has failed.
int checked(long result, const char* action);

std::vector<int> allowed_cpus();
/// Confines the calling thread, and those that it starts from now on.
void confine_to(std::span<const int> cpus);

}  // namespace peer
