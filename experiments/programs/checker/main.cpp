// The program behind `./lab check`: one scheduler in, one line of JSON out. docs/guides/check.md is
// the guide.

#include <sys/prctl.h>

#include <charconv>
#include <csignal>
#include <cstdio>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "checker/campaign.hpp"

namespace gmplab::check {
namespace {

using Json = nlohmann::ordered_json;

enum ExitStatus { passed = 0, failed = 1, refused = 2 };

constexpr const char* usage =
    "usage: gmplab-check --list | [--policy PRESET] [--set KEY=VALUE]... [--machine M] [--procs N] "
    "[--scenario NAME] [--seed S] --seeds N";

template <class Number>
Number read_number(const std::string& text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0') throw BadInput(usage);
  return number;
}

Request read_request(const std::vector<std::string>& words) {
  if (words.empty() || words.size() % 2 != 0) throw BadInput(usage);
  Request request;
  request.asked.policy.clear();
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const std::string& option = words[i];
    const std::string& value = words[i + 1];
    const std::size_t equals = value.find('=');
    if (option == "--policy") {
      request.asked.policy = value;
    } else if (option == "--set" && equals != std::string::npos) {
      request.asked.settings[value.substr(0, equals)] = value.substr(equals + 1);
    } else if (option == "--machine") {
      request.asked.machine = value;
    } else if (option == "--procs") {
      request.asked.procs = read_number<int>(value);
    } else if (option == "--scenario") {
      request.scenario = value;
    } else if (option == "--seed") {
      request.asked.seed = read_number<std::uint64_t>(value);
    } else if (option == "--seeds") {
      request.seeds = read_number<std::uint64_t>(value);
    } else {
      throw BadInput(usage);
    }
  }
  return request;
}

/// Each parameter comes with its choices, if it has any.
Json registry() {
  Json listed = {{"policies", Json::array()}, {"presets", Json::object()}};
  for (const policy::Entry& entry : policy::policies()) {
    Json parameters = Json::object();
    for (const Parameter& each : entry.parameters) parameters[each.key] = each.choices;
    listed["policies"].push_back(
        {{"kind", name_of(entry.kind)}, {"name", entry.name}, {"parameters", parameters}});
  }
  for (const policy::Preset& each : policy::presets()) listed["presets"][each.name] = each.settings;
  return listed;
}

Json words_of(const Text& text) {
  std::istringstream words(text.str());
  return std::vector<std::string>(std::istream_iterator<std::string>(words), {});
}

Json describe(const Finding& finding) {
  const TrialResult& result = finding.result;
  return {{"problem", name_of(result.ending)},   {"message", result.message.str()},
          {"scenario", finding.scenario},        {"seed", finding.config.seed},
          {"waivers", words_of(result.waivers)}, {"declared_by", words_of(result.declared_by)},
          {"preset", finding.config.policy},     {"procs", finding.config.procs},
          {"machine", finding.config.machine},   {"set", finding.config.settings},
          {"output", result.output.str()}};
}

Json describe(const Tally& tally) {
  return {{"ran", tally.ran}, {"skipped", tally.skipped}, {"refused", tally.refused}};
}

Json describe(const Request& request, const Report& report) {
  Json json = {{"accepted", report.accepted},
               {"refusal", report.refusal},
               {"interleavings", describe(report.interleavings)},
               {"progress", describe(report.progress)},
               {"hook_calls", Json::object()},
               {"longest_wait_ns", Json::object()},
               {"findings", Json::array()}};
  for (const policy::Entry* entry : policies_of(request.asked)) {
    json["hook_calls"][std::string(name_of(entry->kind)) + "=" + entry->name] =
        report.calls[static_cast<std::size_t>(entry->kind)];
  }
  for (const auto& [name, wait] : report.longest_waits)
    json["longest_wait_ns"][name] = wait.count();
  for (const Finding& finding : report.findings) json["findings"].push_back(describe(finding));
  return json;
}

ExitStatus answer(ExitStatus status, const Json& json) {
  // A plugin may have printed something as it registered, and its messages can be any bytes.
  std::printf("\n%s\n", json.dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
  return status;
}

ExitStatus serve(const std::vector<std::string>& words) try {
  std::fflush(stdout);
  if (words == std::vector<std::string>{"--list"}) return answer(passed, registry());
  const Request request = read_request(words);
  const Report report = run_campaign(request);
  const bool passes = std::ranges::all_of(report.findings, &Finding::by_design);
  return answer(!report.accepted ? refused : passes ? passed : failed, describe(request, report));
} catch (const BadInput& error) {
  return answer(refused, {{"error", error.what()}});
} catch (const std::exception& error) {
  return answer(failed, {{"error", error.what()}});
}

}  // namespace
}  // namespace gmplab::check

int main(int count, char** arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return gmplab::check::serve({arguments + 1, arguments + count});
}
