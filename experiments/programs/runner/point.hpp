#pragma once

#include <cstdint>
#include <gmplab/platform/machine.hpp>
#include <gmplab/run.hpp>
#include <gmplab/settings.hpp>
#include <gmplab/workload.hpp>
#include <map>
#include <memory>
#include <string>

namespace gmplab::runner {

/// One run, as the user asked for it.
struct Request {
  std::string workload;
  std::string policy = "gmp";
  std::string machine;
  int procs = 0;
  std::uint64_t seed = 1;
  Overrides set;
};

/// A request that has been checked, with nothing left to default.
struct Point {
  Request request;
  std::shared_ptr<workload::Workload> workload;
  std::shared_ptr<platform::Machine> machine;
  Config config;
  int procs = 0;
  /// The workload's, the runtime's and the machine's.
  std::map<std::string, Value, std::less<>> settings;
  /// By the key of each file that the workload reads: the SHA-256 of its bytes.
  std::map<std::string, std::string> file_digests;
};

/// Runs nothing. Throws BadInput.
Point resolve(const Request& request);

}  // namespace gmplab::runner
