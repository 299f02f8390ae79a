#pragma once

// Each trial runs in a process of its own, since it may crash or never end. It leaves its result in
// memory that it shares with the checker.

#include <array>
#include <cstdint>
#include <functional>
#include <gmplab/policy/policy.hpp>
#include <string>
#include <string_view>

namespace gmplab::check {

enum class Ending : std::uint8_t {
  passed,
  skipped,  ///< The scenario needs what a policy has declared that it does not give.
  refused,  ///< The run would not start, and said why.
  lost_g,
  repeated_g,
  bad_answer,  ///< A hook returned what it may not.
  exception,
  crash,
  hang,  ///< Code that does not return.
  wrong_result,
  stall,
  starvation,
  idle_ps,
};

std::string_view name_of(Ending ending);

/// Text that needs no heap, so that a signal handler can write it and another process read it.
class Text {
 public:
  /// Drops what does not fit.
  Text& operator<<(std::string_view more);
  std::string str() const { return {letters_.data(), size_}; }

 private:
  std::array<char, 4096> letters_{};
  std::size_t size_ = 0;
};

struct TrialResult {
  /// It starts as `crash`, which remains if the process ends without calling `conclude`.
  Ending ending = Ending::crash;
  Text message;
  /// The waivers that would excuse it, and the policies that declare one of them.
  Text waivers;
  Text declared_by;
  /// How long a progress scenario's G waited.
  Duration waited{0};
  /// How often hooks were called, for each kind of policy.
  std::array<std::uint64_t, policy::kinds.size()> calls{};
  /// The end of what the process printed.
  Text output;
};

/// Inside a trial: its result so far.
TrialResult& trial_result();
/// Inside a trial: ends it, and appends `message` to its result. A signal handler may call this.
[[noreturn]] void conclude(Ending ending, std::string_view message = {});

/// Runs `trial`, which must `conclude`, in a child process.
TrialResult isolate(const std::function<void()>& trial);

}  // namespace gmplab::check
