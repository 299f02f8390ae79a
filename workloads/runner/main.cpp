// The runner: one JSON request on standard input, one line of JSON on standard output.
// docs/records.md describes both. This is the only file that knows JSON.

#include <fmt/core.h>
#include <sys/prctl.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <gmplab/policy/registry.hpp>
#include <gmplab/workload.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "runner/point.hpp"
#include "runner/record.hpp"

namespace gmplab::runner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema = 1;

// Reading requests.

[[noreturn]] void reject(const std::string& key, const Json& value, const std::string& allowed) {
  const std::string shown =
      value.is_structured() ? std::string("an ") + value.type_name() : value.dump();
  throw BadInput(key + " is " + shown + "; it must be " + allowed);
}

Json read_input() {
  try {
    return Json::parse(stdin);
  } catch (const Json::exception& error) {
    throw BadInput(std::string("the request is not JSON: ") + error.what());
  }
}

const Json& require(const Json& request, const std::string& key) {
  if (!request.is_object()) reject("the request", request, "an object");
  if (!request.contains(key)) throw BadInput("the request has no '" + key + "'");
  return request[key];
}

std::string read_text(const std::string& key, const Json& value) {
  if (!value.is_string()) reject(key, value, "a string");
  return value.get<std::string>();
}

std::uint64_t read_count(const std::string& key, const Json& value, std::uint64_t maximum) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > maximum) {
    reject(key, value, "an integer from 0 to " + std::to_string(maximum));
  }
  return value.get<std::uint64_t>();
}

Overrides read_overrides(const Json& set) {
  if (!set.is_object()) reject("set", set, "an object");
  Overrides overrides;
  for (const auto& [key, value] : set.get_ref<const Json::object_t&>()) {
    if (value.is_null() || value.is_structured()) {
      reject(key, value, "a string, a number or a boolean");
    }
    overrides[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return overrides;
}

Request read_request(const Json& json) {
  Request request;
  request.workload = read_text("workload", require(json, "workload"));
  for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
    if (key == "policy") {
      request.policy = read_text(key, value);
    } else if (key == "machine") {
      request.machine = read_text(key, value);
    } else if (key == "procs") {
      request.procs = static_cast<int>(read_count(key, value, max_procs));
    } else if (key == "seed") {
      request.seed = read_count(key, value, UINT64_MAX);
    } else if (key == "set") {
      request.set = read_overrides(value);
    } else if (key != "workload" && key != "command") {
      reject_unknown("request key", key,
                     {"command", "workload", "policy", "machine", "procs", "seed", "set"});
    }
  }
  return request;
}

// Writing answers.

/// Of the executable's bytes, so it covers the sources, the compiler and its flags.
std::string build_hash() {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf())) {
    throw std::runtime_error("cannot read /proc/self/exe to identify this build");
  }
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes.view()));
}

Json write(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  return to_string(value);
}

/// A whole number is written without a fraction.
Json write(double metric) {
  const bool whole = std::abs(metric) < 0x1p63 && metric == std::trunc(metric);
  return whole ? Json(static_cast<std::int64_t>(metric)) : Json(metric);
}

Json write(const Histogram& histogram) {
  Json buckets = Json::array();
  for (const auto& [low, high, count] : histogram.buckets()) {
    buckets.push_back({low.count(), high.count(), count});
  }
  return buckets;
}

template <class Map>
Json write_each(const Map& map) {
  Json object = Json::object();
  for (const auto& [key, value] : map) object[key] = write(value);
  return object;
}

Json write(const std::vector<Parameter>& parameters) {
  constexpr std::array types{"integer", "real", "boolean", "duration", "size", "choice", "text"};
  using enum Parameter::Type;
  Json list = Json::array();
  for (const Parameter& parameter : parameters) {
    const bool ranged =
        parameter.type != boolean && parameter.type != choice && parameter.type != text;
    list.push_back({{"key", parameter.key},
                    {"type", types.at(static_cast<std::size_t>(parameter.type))},
                    {"default", write(parameter.fallback)},
                    {"minimum", ranged ? write(parameter.minimum) : Json()},
                    {"maximum", ranged ? write(parameter.maximum) : Json()},
                    {"choices", parameter.choices},
                    {"unit", parameter.unit},
                    {"meaning", parameter.meaning}});
  }
  return list;
}

Json write(const Point& point) {
  return {{"workload", point.request.workload},
          {"policy", point.request.policy},
          {"machine", point.machine->name()},
          {"machine_digest", point.machine->digest()},
          {"simulated", point.machine->simulated()},
          {"procs", point.procs},
          {"seed", point.request.seed},
          {"settings", write_each(point.settings)}};
}

Json write_environment(const Point& point, const Stats& stats) {
  Json environment = stats.environment;
  environment["build"] = build_hash();
  point.machine->fit(point.procs);
  const Topology& topology = point.machine->topology();
  environment["topology"] = {
      {"cpus", topology.cpus().size()}, {"cores", topology.cores()}, {"nodes", topology.nodes()}};
  environment["cpus"] = format_cpu_set(stats.cpus);
  Json& bindings = environment["bindings"] = Json::array();
  for (const CpuSet& binding : stats.bindings) bindings.push_back(format_cpu_set(binding));
  return environment;
}

Json write(const Point& point, const Record& record) {
  Json json = {{"schema", schema}, {"status", record.status}};
  if (record.status != "ok") json["error"] = record.error;
  json.update(write(point));
  json["result"] = record.result;
  json["metrics"] = write_each(record.metrics);
  json["counters"] = record.stats.counters;
  json["counters_per_p"] = record.stats.counters_per_p;
  json["histograms"] = write_each(record.histograms);
  json["flags"] = record.flags;
  json["environment"] = write_environment(point, record.stats);
  return json;
}

void print(const Json& answer) {
  std::puts(answer.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
  std::fflush(stdout);
}

Json refusal(const BadInput& error) { return {{"status", "bad_input"}, {"error", error.what()}}; }

// The commands.

Json list() {
  Json answer = {{"status", "ok"}};
  for (const workload::Entry& entry : workload::workloads()) {
    answer["workloads"].push_back({{"name", entry.name},
                                   {"description", entry.description},
                                   {"parameters", write(entry.parameters)}});
  }
  for (const policy::Preset& preset : policy::presets()) {
    answer["presets"].push_back({{"name", preset.name},
                                 {"description", preset.description},
                                 {"settings", preset.settings}});
  }
  for (const policy::Entry& entry : policy::policies()) {
    answer["policies"].push_back({{"kind", policy::name_of(entry.kind)},
                                  {"name", entry.name},
                                  {"description", entry.description},
                                  {"parameters", write(entry.parameters)}});
  }
  answer["parameters"] = write(policy::core_parameters());
  for (const std::string& name : platform::Machine::built_in()) {
    const auto machine = platform::Machine::open(name);
    answer["machines"].push_back({{"name", name},
                                  {"description", machine->description()},
                                  {"simulated", machine->simulated()},
                                  {"cpus", machine->topology().cpus().size()},
                                  {"nodes", machine->topology().nodes()},
                                  {"parameters", write(machine->parameters())}});
  }
  answer["build"] = build_hash();
  return answer;
}

Json resolve_all(const Json& requests) {
  if (!requests.is_array()) reject("requests", requests, "an array");
  Json points = Json::array();
  for (const Json& request : requests) {
    try {
      points.push_back(write(resolve(read_request(request))));
    } catch (const BadInput& error) {
      Json answer = refusal(error);
      answer["index"] = points.size();
      return answer;
    }
  }
  return {{"status", "ok"}, {"points", std::move(points)}};
}

Json run_one(const Json& request) {
  const Point point = resolve(read_request(request));
  return write(point, measure(point, [&](const Record& stall) { print(write(point, stall)); }));
}

Json serve() {
  try {
    const Json request = read_input();
    const std::string command = read_text("command", require(request, "command"));
    if (command == "list") return list();
    if (command == "resolve") return resolve_all(require(request, "requests"));
    if (command == "run") return run_one(request);
    reject_unknown("command", command, {"list", "resolve", "run"});
  } catch (const BadInput& error) {
    return refusal(error);
  } catch (const std::exception& error) {
    return {{"status", "error"}, {"error", error.what()}};
  }
}

}  // namespace
}  // namespace gmplab::runner

int main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A sweep that is killed leaves no run behind.
  const auto answer = gmplab::runner::serve();
  gmplab::runner::print(answer);
  if (answer["status"] == "ok") return 0;
  return answer["status"] == "bad_input" ? 2 : 1;
}
