#include "peers/harness/harness.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <nlohmann/json.hpp>

namespace peer {
namespace {

std::chrono::nanoseconds cpu_time(pid_t process) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0) fail("the measured process has ended");
  checked(clock_gettime(clock, &time), "read the CPU time");
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::int64_t peak_memory(pid_t process) {
  std::ifstream status(process == 0 ? "/proc/self/status"
                                    : fmt::format("/proc/{}/status", process));
  std::int64_t kib = 0;
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:") || line.starts_with("VmPTE:")) kib += std::stoll(line.substr(6));
  }
  return kib * 1024;
}

}  // namespace

std::int64_t Request::integer(const std::string& name) const {
  const auto found = settings.find("workload." + name);
  if (found == settings.end()) fail(fmt::format("workload.{} is missing", name));
  return std::stoll(found->second);
}

void Request::require(const std::string& name, const std::string& only) const {
  const auto found = settings.find("workload." + name);
  if (found == settings.end() || found->second == only) return;
  fail(fmt::format("workload.{} must be {} for a peer", name, only));
}

Request read_request() {
  const auto json = nlohmann::json::parse(stdin);
  Request request{json.at("workload"), json.at("procs"), {}};
  for (const auto& [key, value] : json.at("settings").items()) {
    request.settings[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return request;
}

Timing measure(const std::function<void()>& run, pid_t process) {
  const auto cpu_before = cpu_time(process);
  const auto began = std::chrono::steady_clock::now();
  run();
  return {std::chrono::steady_clock::now() - began, cpu_time(process) - cpu_before,
          peak_memory(process)};
}

void finish(const Record& record) {
  nlohmann::json json{{"flags", record.flags}};
  json["result"][record.name] = record.value;
  json["metrics"] = {{"wall_ns", record.timing.wall.count()},
                     {"cpu_ns", record.timing.cpu.count()},
                     {"ops", record.ops},
                     {"peak_rss_bytes", record.timing.peak_memory}};
  if (record.value != record.expected) {
    json["status"] = "wrong_answer";
    json["error"] =
        fmt::format("{} is {}, and should be {}", record.name, record.value, record.expected);
  }
  std::puts(json.dump().c_str());
  std::_Exit(std::fflush(stdout) == 0 ? 0 : 1);
}

void fail(const std::string& cause) {
  fmt::print(stderr, "{}\n", cause);
  std::_Exit(1);
}

int checked(long result, const char* action) {
  if (result < 0) fail(fmt::format("cannot {}: {}", action, std::strerror(errno)));
  return static_cast<int>(result);
}

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  checked(sched_getaffinity(0, sizeof set, &set), "read the allowed CPUs");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) cpus.push_back(cpu);
  }
  return cpus;
}

void confine_to(std::span<const int> cpus) {
  cpu_set_t set{};
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  checked(sched_setaffinity(0, sizeof set, &set), "choose CPUs");
}

}  // namespace peer
