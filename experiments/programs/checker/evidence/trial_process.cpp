#include "checker/evidence/trial_process.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace gmplab::check {
namespace {

constexpr off_t most_output = 2000;

template <class T>
T checked(T result, T failure, const char* call) {
  if (result == failure) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::string tail_of(int file) {
  const off_t size = lseek(file, 0, SEEK_END);
  std::string tail(std::min(size, most_output), ' ');
  checked<ssize_t>(pread(file, tail.data(), tail.size(), size - std::ssize(tail)), -1, "pread");
  return tail;
}

}  // namespace

std::string_view name_of(Ending ending) {
  constexpr std::array names = {"passed",     "skipped",    "refused", "lost G", "repeated G",
                                "bad answer", "exception",  "crash",   "hang",   "wrong result",
                                "stall",      "starvation", "idle Ps"};
  return names.at(static_cast<std::size_t>(ending));
}

Text& Text::operator<<(std::string_view more) {
  size_ += more.copy(letters_.data() + size_, letters_.size() - size_);
  return *this;
}

TrialResult& trial_result() {
  static void* const shared = checked(
      mmap(nullptr, sizeof(TrialResult), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
      MAP_FAILED, "mmap");
  return *static_cast<TrialResult*>(shared);
}

void conclude(Ending ending, std::string_view message) {
  trial_result().ending = ending;
  trial_result().message << message;
  std::_Exit(0);
}

TrialResult isolate(const std::function<void()>& trial) {
  trial_result() = {};
  const int output = checked(memfd_create("output", 0), -1, "memfd_create");
  const pid_t child = checked(fork(), -1, "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    trial();
    std::_Exit(1);
  }
  int status = 0;
  checked(waitpid(child, &status, 0), -1, "waitpid");
  TrialResult& result = trial_result();
  result.output << tail_of(output);
  close(output);
  if (result.ending == Ending::crash && result.message.str().empty()) {
    result.message << (WIFSIGNALED(status)
                           ? fmt::format("the run died ({})", strsignal(WTERMSIG(status)))
                           : "something ended the process before the run was over");
  }
  return result;
}

}  // namespace gmplab::check
