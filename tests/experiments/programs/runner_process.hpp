#pragma once

#include <gtest/gtest.h>

#include <array>
#include <gmplab/settings.hpp>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

/// A sanitized build has only the native runner.
#define SKIP_WITHOUT_SIMULATOR() \
  if (GMPLAB_SANITIZED) GTEST_SKIP() << "this build has no simulator"

namespace gmplab::test {

inline constexpr std::array presets{"gmp", "gm", "global", "numa"};

/// What a runner printed. A path is a JSON pointer, such as "/metrics/ops".
struct Answer {
  /// The value as JSON, or a string's own text; empty if there is none.
  std::string text(const std::string& path) const;
  /// Throws if there is none.
  double number(const std::string& path) const;
  double metric(const std::string& name) const { return number("/metrics/" + name); }
  bool flagged(const std::string& flag) const;

  int exit_status = 0;
  std::string line;
  std::shared_ptr<const nlohmann::json> json;
};

/// `runner` is "native", "sim" or "faulty". `environment` is as for env(1).
Answer ask(const std::string& runner, const std::string& request,
           const std::string& environment = "");

struct Job {
  std::string json() const;

  std::string workload;
  /// The workload's own parameters, without their prefix.
  Overrides parameters = {};
  std::string policy = "gmp";
  std::string machine = "native";
  int procs = 2;
  int seed = 1;
  Overrides settings = {};
};

/// Runs it on the runner that has its machine, and fails the test unless its status is "ok".
Answer run(const Job& job);

}  // namespace gmplab::test
