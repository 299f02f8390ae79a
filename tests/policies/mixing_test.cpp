#include <gmock/gmock.h>

#include <gmplab/policy.hpp>

#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Every way to choose one registered policy of each of these kinds.
std::vector<Overrides> every_mix(std::initializer_list<policy::Kind> kinds) {
  std::vector<Overrides> mixes = {{}};
  for (const policy::Kind kind : kinds) {
    std::vector<Overrides> longer;
    for (const policy::Entry& entry : policy::policies()) {
      if (entry.kind != kind) continue;
      for (const Overrides& mix : mixes) {
        longer.emplace_back(mix)[std::string(name_of(kind))] = entry.name;
      }
    }
    mixes = std::move(longer);
  }
  return mixes;
}

TEST(Mixing, EveryMixOfPoliciesRunsAProgram) {
  using enum policy::Kind;
  const std::vector<Overrides> mixes = every_mix({queue, steal, spin, handoff});
  ASSERT_GE(mixes.size(), 5 * 3 * 3 * 3);
  for (const Overrides& mix : mixes) {
    std::atomic<int> sum = 0;
    run({.procs = 3, .settings = mix}, [&] {
      const Chan<int> numbers;
      go_and_wait(20, [&](int i) {
        if (i % 3 == 0) yield();
        if (i % 5 == 0) blocking([] { block_thread(50us); });
        if (i % 7 == 0) sleep_for(50us);
        if (i % 2 == 0) return numbers.send(i);
        sum += numbers.recv().value_or(-1);
      });
    });
    EXPECT_EQ(sum, 90) << testing::PrintToString(mix);
  }
}

TEST(Mixing, AReplacedPolicyKeepsThePresetValuesThatItUnderstands) {
  const Settings settings = resolve({.policy = "gm", .settings = {{"spin", "timed"}}}).settings;
  EXPECT_EQ(settings.text("spin.wake"), "never");
  EXPECT_EQ(settings.duration("spin.time"), 50us);
  EXPECT_EQ(settings.text("queue"), "central");
}

TEST(Mixing, GmpHasTheConstantsOfGo) {
  const Settings gmp = resolve({}).settings;
  EXPECT_EQ(gmp.count("queue.ring"), 256);
  EXPECT_EQ(gmp.count("steal.passes"), 4);
  EXPECT_EQ(gmp.text("steal.amount"), "half");
  EXPECT_EQ(gmp.duration("steal.next_slot_wait"), 3us);
  EXPECT_EQ(gmp.real("spin.limit"), 0.5);
  EXPECT_EQ(gmp.duration("preempt.slice"), 10ms);
  EXPECT_EQ(gmp.duration("sysmon.sleep"), 20us);
  EXPECT_EQ(gmp.count("handoff.max_threads"), 10'000);
  EXPECT_EQ(gmp.text("placement"), "none");
}

TEST(Mixing, BadSettingsAreRefusedByName) {
  const std::vector<std::pair<Config, std::string>> cases = {
      {{.policy = "gpm"}, "gmp"},
      {{.settings = {{"steal", "nerest"}}}, "nearest"},
      {{.settings = {{"steal.amonut", "one"}}}, "steal.amount"},
      {{.settings = {{"queue.global_interval", "0"}}}, "queue.global_interval"},
      {{.settings = {{"spin.time", "1us"}}}, "is a parameter of spin=timed"},
      {{.procs = 4, .settings = {{"handoff.max_threads", "3"}}}, "too few for 4 Ps"},
      {{.procs = 1025}, "1 to 1024"},
      {{.settings = {{"cpus", "4000"}}}, "may use"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { resolve(bad.first); }, ThrowsMessage<BadInput>(HasSubstr(bad.second)));
  }
}

/// Written as a user would, against the public headers alone.
class Neighbours final : public policy::StealPolicy {
 public:
  explicit Neighbours(const policy::Setup& setup) : exits_(setup.procs) {}

  int victim(const policy::View& view, int /*pass*/, int step) override {
    return step < view.procs() ? (view.p() + step) % view.procs() : none;
  }
  void on_exit(const policy::View& view, policy::G& /*g*/) override { ++exits_[view.p()]; }
  void report(std::map<std::string, std::uint64_t>& counters) const override {
    for (int p = 0; p < exits_.size(); ++p) counters["exits"] += exits_[p];
  }

 private:
  policy::PerP<std::uint64_t> exits_;
};
const policy::Register<Neighbours> neighbours("neighbours", "the next Ps in order");

TEST(Mixing, APolicyFromOutsideStealsListensAndCounts) {
  const auto counters =
      run({.procs = 4, .settings = {{"steal", "neighbours"}, {"preempt", "none"}}}, occupy_every_p)
          .counters;
  EXPECT_GE(counters.at("steals"), 3);
  EXPECT_EQ(counters.at("steal.exits"), counters.at("exits"));
}

}  // namespace
}  // namespace gmplab::test
