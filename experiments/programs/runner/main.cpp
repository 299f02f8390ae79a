// The runner: one JSON request on standard input, one line of JSON on standard output.
// docs/reference/records.md describes both.

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <gmplab/errors.hpp>
#include <new>

#include "runner/answers.hpp"
#include "runner/command.hpp"

namespace gmplab::runner {
namespace {

enum ExitStatus { done = 0, failed = 1, bad_input = 2 };

ExitStatus answer(ExitStatus status, const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
  return status;
}

ExitStatus resolve_all(const std::vector<Request>& requests) {
  std::vector<Point> points;
  try {
    for (const Request& request : requests) points.push_back(resolve(request));
  } catch (const BadInput& error) {
    throw BadRequest(error, points.size());
  }
  return answer(done, write_points(points));
}

ExitStatus run_one(const Request& request) {
  const Point point = resolve(request);
  const auto print = [&](const Record& record) {
    return answer(record.status == "ok" ? done : failed, write_record(point, record));
  };
  return print(measure(point, print));
}

ExitStatus serve() {
  try {
    const Command command = read_command(stdin);
    if (command.kind == Command::Kind::list) return answer(done, write_catalogue());
    if (command.kind == Command::Kind::resolve) return resolve_all(command.requests);
    return run_one(command.requests.front());
  } catch (const BadRequest& error) {
    return answer(bad_input, write_failure("bad_input", error.what(), error.index));
  } catch (const BadInput& error) {
    return answer(bad_input, write_failure("bad_input", error.what()));
  } catch (const std::exception& error) {
    return answer(failed, write_failure("error", error.what()));
  }
}

}  // namespace
}  // namespace gmplab::runner

int main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A sweep that is killed leaves no run behind.
  std::set_new_handler([] { throw gmplab::OutOfMemory("the heap"); });  // It names the limit.
  return gmplab::runner::serve();
}
