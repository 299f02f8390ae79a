#include "platform/native/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace gmplab::platform {
namespace {

bool lists_cpu(const std::string& names) { return ("," + names + ",").find(",cpu,") != names.npos; }

struct Membership {
  bool version_2 = true;
  std::string path;
};

/// Each line is "number:controllers:path". Version 2 lists no controllers, and has the CPU
/// controller only if no hierarchy of version 1 does.
Membership find_membership(const std::string& process) {
  Membership found;
  std::ifstream file(process + "/cgroup");
  for (std::string number, controllers, path; std::getline(file, number, ':') &&
                                              std::getline(file, controllers, ':') &&
                                              std::getline(file, path);) {
    if (lists_cpu(controllers)) return {.version_2 = false, .path = path};
    if (controllers.empty()) found.path = path;
  }
  return found;
}

/// mountinfo writes a space or a backslash in a path as three octal digits, "\040".
std::string unescape(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != path.npos; ++at) {
    path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
  }
  return path;
}

struct Mount {
  std::string root;  // The group that is seen at `point`; empty for the topmost.
  std::string point;
  std::string type;
  std::string options;
};

/// "36 27 0:32 ROOT POINT rw,relatime shared:9 - TYPE cgroup OPTIONS"
Mount parse_mount(const std::string& line) {
  Mount mount;
  std::string skip;
  std::istringstream fields(line);
  fields >> skip >> skip >> skip >> mount.root >> mount.point;
  while (fields >> skip && skip != "-") {
  }
  fields >> mount.type >> skip >> mount.options;
  mount.root = mount.root == "/" ? "" : unescape(mount.root);
  mount.point = unescape(mount.point);
  return mount;
}

/// With no limit, version 2 writes "max" for the quota and version 1 writes -1.
std::optional<double> quota_of(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

CpuCgroups::CpuCgroups(const std::string& process) {
  const Membership member = find_membership(process);
  std::ifstream mounts(process + "/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const Mount mount = parse_mount(line);
    const bool has_cpu = member.version_2 ? mount.type == "cgroup2"
                                          : mount.type == "cgroup" && lists_cpu(mount.options);
    if (!has_cpu || !(member.path + "/").starts_with(mount.root + "/")) continue;

    folders_.push_back(mount.point);
    std::istringstream below(member.path.substr(mount.root.size()));
    for (std::string name; std::getline(below, name, '/');) {
      if (!name.empty()) folders_.push_back(folders_.back() + "/" + name);
    }
    return;
  }
}

std::optional<double> CpuCgroups::quota() const {
  std::optional<double> tightest;
  for (const std::string& folder : folders_) {
    if (const std::optional<double> quota = quota_of(folder)) {
      tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

std::uint64_t CpuCgroups::throttled_periods() const {
  std::uint64_t total = 0;
  for (const std::string& folder : folders_) {
    std::ifstream statistics(folder + "/cpu.stat");
    std::uint64_t value = 0;
    for (std::string name; statistics >> name >> value;) {
      if (name == "nr_throttled") total += value;
    }
  }
  return total;
}

}  // namespace gmplab::platform
