#include "experiments/programs/runner_process.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace gmplab::test {

using Json = nlohmann::json;

std::string Answer::text(const std::string& path) const {
  const Json& answer = *json;
  const Json::json_pointer pointer(path);
  if (!answer.contains(pointer)) return "";
  return answer[pointer].is_string() ? answer[pointer].get<std::string>() : answer[pointer].dump();
}

double Answer::number(const std::string& path) const {
  return json->at(Json::json_pointer(path)).get<double>();
}

bool Answer::flagged(const std::string& flag) const {
  const Json& flags = json->at("flags");
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

Answer ask(const std::string& runner, const std::string& request, const std::string& environment) {
  const std::unique_ptr<FILE, int (*)(FILE*)> input(std::tmpfile(), std::fclose);
  if (!input) throw std::runtime_error("cannot make a temporary file");
  std::fputs(request.c_str(), input.get());
  if (std::fseek(input.get(), 0, SEEK_SET) != 0)
    throw std::runtime_error("cannot write the request");
  const std::string command = "exec env " + environment + " '" GMPLAB_RUNNERS "/gmplab-" + runner +
                              "' </dev/fd/" + std::to_string(fileno(input.get()));

  FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  if (output == nullptr) throw std::runtime_error("cannot start " + command);
  Answer answer;
  for (int byte = 0; (byte = std::fgetc(output)) != EOF;) answer.line += static_cast<char>(byte);
  const int status = pclose(output);
  answer.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  EXPECT_EQ(std::count(answer.line.begin(), answer.line.end(), '\n'), 1) << request;
  answer.json = std::make_shared<Json>(Json::parse(answer.line));
  return answer;
}

std::string Job::json() const {
  Overrides set = settings;
  for (const auto& [key, value] : parameters) set["workload." + key] = value;
  return Json{{"command", "run"}, {"workload", workload}, {"policy", policy}, {"machine", machine},
              {"procs", procs},   {"seed", seed},         {"set", set}}
      .dump();
}

Answer run(const Job& job) {
  Answer answer = ask(job.machine == "native" ? "native" : "sim", job.json());
  EXPECT_EQ(answer.exit_status, 0) << job.json();
  EXPECT_EQ(answer.text("/status"), "ok") << answer.text("/error");
  return answer;
}

}  // namespace gmplab::test
