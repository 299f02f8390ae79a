#include "checker/campaign.hpp"

#include <algorithm>

namespace gmplab::check {
namespace {

constexpr std::uint64_t interleavings_per_progress_seed = 100;

std::vector<Progress> progress_scenarios() {
  std::vector<Progress> all;
  for (const auto make :
       {starvation_scenarios, idleness_scenarios, blocking_scenarios, stopping_scenarios}) {
    std::ranges::move(make(), std::back_inserter(all));
  }
  return all;
}

class Campaign {
 public:
  explicit Campaign(const Request& request) : request_(request) {}

  Report run() {
    if (!request_.scenario.empty()) {
      run_named();
    } else if (request_.asked.policy.empty()) {
      interleave(interleavings());
    } else if (starts()) {
      const std::uint64_t seeds =
          (request_.seeds + interleavings_per_progress_seed - 1) / interleavings_per_progress_seed;
      for (const Progress& scenario : progress_) watch(scenario, seeds);
      interleave(interleavings());
    }
    return report_;
  }

 private:
  Config with_seed(std::uint64_t offset) const {
    Config config = request_.asked;
    config.seed += offset;
    return config;
  }

  void run_named() {
    std::vector<std::string> known;
    for (const Interleaving& scenario : interleavings()) {
      if (scenario.name == request_.scenario) return interleave({scenario});
      known.emplace_back(scenario.name);
    }
    for (const Progress& scenario : progress_) {
      if (scenario.name == request_.scenario) return watch(scenario, request_.seeds);
      known.push_back(scenario.name);
    }
    reject_unknown("scenario", request_.scenario, known);
  }

  /// Whether the scheduler accepts any of a few machines and numbers of Ps.
  bool starts() {
    constexpr int tries = 8;
    const Progress nothing{"", true, [](Random, Duration) { conclude(Ending::passed); }};
    for (int i = 0; i < tries && !report_.accepted; ++i) {
      note_start(Trial(with_seed(i), nothing).run());
    }
    return report_.accepted;
  }

  /// Reports one finding at most. After a wait that is by design, it looks on for a real fault.
  void watch(const Progress& scenario, std::uint64_t seeds) {
    std::optional<Finding> worst;
    for (std::uint64_t i = 0; i < seeds && !broken_ && (!worst || worst->by_design()); ++i) {
      std::optional<Finding> finding = attempt(Trial(with_seed(i), scenario), report_.progress);
      if (finding && (!worst || !finding->by_design())) worst = std::move(finding);
    }
    if (worst) report_.findings.push_back(*worst);
  }

  void interleave(const std::vector<Interleaving>& scenarios) {
    for (std::uint64_t i = 0; i < request_.seeds && !broken_; ++i) {
      const Config asked = with_seed(i);
      const Interleaving& scenario = scenarios[asked.seed % scenarios.size()];
      if (scenario.needs_every_p && has_found(Ending::idle_ps)) {
        ++report_.interleavings.skipped;
      } else if (const auto finding = attempt(Trial(asked, scenario), report_.interleavings)) {
        report_.findings.push_back(*finding);
      }
    }
  }

  std::optional<Finding> attempt(const Trial& trial, Tally& tally) {
    const TrialResult result = trial.run();
    note_start(result);
    if (result.ending == Ending::refused || result.ending == Ending::skipped) {
      ++(result.ending == Ending::refused ? tally.refused : tally.skipped);
      return std::nullopt;
    }
    ++tally.ran;
    std::ranges::transform(report_.calls, result.calls, report_.calls.begin(), std::plus());
    if (result.ending != Ending::passed) {
      broken_ = result.waivers.str().empty() && result.ending != Ending::starvation;
      // Earlier waits may be mere symptoms of this fault, so they are dropped. A stall is the
      // exception: it may be a symptom of those waits.
      if (broken_ && result.ending != Ending::stall) report_.findings.clear();
      return Finding{trial.name, trial.config, result};
    }
    if (&tally == &report_.progress) {
      Duration& longest = report_.longest_waits[trial.name];
      longest = std::max(longest, result.waited);
    }
    return std::nullopt;
  }

  bool has_found(Ending ending) const {
    return std::ranges::any_of(
        report_.findings, [&](const Finding& finding) { return finding.result.ending == ending; });
  }

  void note_start(const TrialResult& result) {
    if (result.ending != Ending::refused) {
      report_.accepted = true;
    } else if (report_.refusal.empty()) {
      report_.refusal = result.message.str();
    }
  }

  const Request& request_;
  const std::vector<Progress> progress_ = progress_scenarios();
  Report report_;
  /// Something has gone wrong that other runs would only repeat.
  bool broken_ = false;
};

}  // namespace

Report run_campaign(const Request& request) { return Campaign(request).run(); }

}  // namespace gmplab::check
