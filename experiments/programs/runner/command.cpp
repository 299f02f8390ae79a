#include "runner/command.hpp"

#include <nlohmann/json.hpp>

namespace gmplab::runner {
namespace {

using Json = nlohmann::ordered_json;

[[noreturn]] void reject(const std::string& key, const Json& value, const std::string& allowed) {
  const std::string shown =
      value.is_structured() ? std::string("an ") + value.type_name() : value.dump();
  throw BadInput(key + " is " + shown + "; it must be " + allowed);
}

Json parse(std::FILE* input) {
  try {
    return Json::parse(input);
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
      request.config.policy = read_text(key, value);
    } else if (key == "machine") {
      request.config.machine = read_text(key, value);
    } else if (key == "procs") {
      request.config.procs = static_cast<int>(read_count(key, value, max_procs));
    } else if (key == "seed") {
      request.config.seed = read_count(key, value, UINT64_MAX);
    } else if (key == "set") {
      request.config.settings = read_overrides(value);
    } else if (key != "workload" && key != "command") {
      reject_unknown("request key", key,
                     {"command", "workload", "policy", "machine", "procs", "seed", "set"});
    }
  }
  return request;
}

std::vector<Request> read_requests(const Json& list) {
  if (!list.is_array()) reject("requests", list, "an array");
  std::vector<Request> requests;
  try {
    for (const Json& request : list) requests.push_back(read_request(request));
  } catch (const BadInput& error) {
    throw BadRequest(error, requests.size());
  }
  return requests;
}

}  // namespace

Command read_command(std::FILE* input) {
  const Json json = parse(input);
  const std::string name = read_text("command", require(json, "command"));
  if (name == "list") return {Command::Kind::list};
  if (name == "resolve") return {Command::Kind::resolve, read_requests(require(json, "requests"))};
  if (name == "run") return {Command::Kind::run, {read_request(json)}};
  reject_unknown("command", name, {"list", "resolve", "run"});
}

}  // namespace gmplab::runner
