#pragma once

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
  /// Its settings include the workload's, which `resolve` takes out.
  Config config;
};

/// A request that has been checked, with nothing left to default.
struct Point {
  std::string workload_name;
  std::shared_ptr<workload::Workload> workload;
  std::shared_ptr<platform::Machine> machine;
  Config config;
  int procs = 0;
  /// Every setting of the workload, the runtime and the machine.
  std::map<std::string, Value, std::less<>> settings;
  /// By the key of each file that the workload reads: the SHA-256 of its bytes.
  std::map<std::string, std::string> file_digests;
};

/// Runs nothing. Throws BadInput.
Point resolve(const Request& request);

}  // namespace gmplab::runner
