#pragma once

// Each trial runs in a process of its own, as it may crash or never end. This is what it leaves.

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

struct Outcome {
  /// So it stays if the process ends without a word.
  Ending ending = Ending::crash;
  Text message;
  /// The waivers that would excuse it, and the policies that declare one of them.
  Text waivers;
  Text declared_by;
  /// How long a progress scenario's G waited.
  Duration waited{0};
  /// The calls of each kind of policy's hooks.
  std::array<std::uint64_t, policy::kinds.size()> calls{};
};

/// Inside a trial: the outcome so far.
Outcome& outcome();
/// Inside a trial: ends it, with more for its message. A signal handler may call this.
[[noreturn]] void conclude(Ending ending, std::string_view message = {});

struct Remains {
  Outcome outcome;
  /// The end of what the process printed.
  std::string output;
};

/// Runs `trial`, which must `conclude`, in a child process.
Remains isolate(const std::function<void()>& trial);

}  // namespace gmplab::check
