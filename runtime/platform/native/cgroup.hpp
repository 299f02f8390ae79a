#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gmplab::platform {

/// The control groups, of version 1 or 2, that can limit this process's CPU time: its own and
/// every one above it that is visible.
class CpuCgroups {
 public:
  /// `process` is the folder that has the files `cgroup` and `mountinfo`.
  explicit CpuCgroups(const std::string& process = "/proc/self");

  /// The tightest quota, in CPUs.
  std::optional<double> quota() const;
  /// A count that rises whenever a quota stops the group.
  std::uint64_t throttled_periods() const;

 private:
  std::vector<std::string> folders_;
};

}  // namespace gmplab::platform
