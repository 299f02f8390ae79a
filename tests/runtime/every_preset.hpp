#pragma once

#include <gtest/gtest.h>

#include <gmplab/gmplab.hpp>
#include <string>
#include <tuple>

namespace gmplab::test {

#if defined(__SANITIZE_ADDRESS__) || defined(GMPLAB_THREAD_SANITIZER)
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

/// A test's size, cut down under a sanitizer.
constexpr int scaled(int size) { return sanitized ? size / 10 : size; }

/// Runs each test under the four presets at 1, 2, 4 and 8 Ps. Derive a suite from it, and pass
/// that to GMPLAB_TEST_EVERY_PRESET.
class EveryPreset : public testing::TestWithParam<std::tuple<std::string, int>> {
 public:
  static std::string name(const testing::TestParamInfo<ParamType>& info) {
    return std::get<0>(info.param) + "_" + std::to_string(std::get<1>(info.param));
  }

 protected:
  static const std::string& preset() { return std::get<0>(GetParam()); }
  static int procs() { return std::get<1>(GetParam()); }

  static Config config(Overrides settings = {}) {
    return {.policy = preset(), .procs = procs(), .settings = std::move(settings)};
  }

  /// Also checks that every G is accounted for.
  static Stats run(const std::function<void()>& root, Overrides settings = {}) {
    Stats stats = gmplab::run(config(std::move(settings)), root);
    const auto& count = stats.counters;
    EXPECT_LE(count.at("exits"), count.at("spawns") + 1);
    EXPECT_GE(count.at("exits") + count.at("abandoned"), count.at("spawns") + 1);
    return stats;
  }
};

}  // namespace gmplab::test

#define GMPLAB_TEST_EVERY_PRESET(Suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(Presets, Suite,                                                  \
                           testing::Combine(testing::Values("gmp", "gm", "global", "numa"), \
                                            testing::Values(1, 2, 4, 8)),                   \
                           gmplab::test::EveryPreset::name)
