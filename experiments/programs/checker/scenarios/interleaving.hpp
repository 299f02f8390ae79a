#pragma once

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace gmplab::check {

/// A small program whose races the tester explores. It throws if it sees a wrong result. Its Gs
/// share one host thread, so they may share `random` and other plain data.
struct Interleaving {
  std::string_view name;
  void (*root)(Random random);
  /// It ends only if an idle P takes every queued G, which some policies do not promise.
  bool needs_every_p = false;
  /// It is about forced stops, which come only after a time slice.
  bool needs_short_slices = false;
};

/// Sorted by name.
inline std::vector<Interleaving>& interleavings() {
  static std::vector<Interleaving> all;
  return all;
}

struct RegisterInterleavings {
  explicit RegisterInterleavings(const std::vector<Interleaving>& more) {
    interleavings().insert(interleavings().end(), more.begin(), more.end());
    std::ranges::sort(interleavings(), {}, &Interleaving::name);
  }
};

inline void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// From 1 ns to about 130 us, with every order of magnitude as likely.
inline Duration any_time(Random& random) {
  return Duration(1 + random.below(2 << random.below(17)));
}

/// Hands out tasks, and requires that each runs exactly once.
class Tasks {
 public:
  explicit Tasks(int count) : runs_(count), left_(count) {}

  template <class Body>
  auto next(Body body) {
    return [this, body, number = made_++] {
      ++runs_.at(number);
      body();
      left_.done();
    };
  }
  void wait() {
    left_.wait();
    require(std::all_of(runs_.begin(), runs_.end(), [](int runs) { return runs == 1; }),
            "a G did not run exactly once");
  }

 private:
  std::vector<int> runs_;
  int made_ = 0;
  WaitGroup left_;
};

inline auto computing(Random& random) {
  return [time = any_time(random)] { work(time); };
}

}  // namespace gmplab::check
