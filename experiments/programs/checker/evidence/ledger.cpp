#include "checker/evidence/ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace gmplab::check {
namespace {

std::string_view spelling(policy::Waiver waiver) {
  constexpr std::array names = {"behind_newer",   "behind_urgent", "behind_local",
                                "behind_running", "behind_call",   "beside_idle_p"};
  return names.at(static_cast<std::size_t>(waiver));
}

}  // namespace

Ledger& ledger() {
  static Ledger only;
  return only;
}

std::optional<Ledger::Waiting> Ledger::oldest_before(std::uint64_t mark) const {
  std::optional<Waiting> oldest;
  for (const auto& [id, g] : waiting) {
    if (g.since < (oldest ? oldest->since : mark)) oldest = g;
  }
  return oldest;
}

void conclude_waiting(Ending ending, const std::string& message,
                      const std::vector<policy::Waiver>& excuses) {
  std::vector<std::string_view> names;
  std::set<std::string> declarers;
  for (const policy::Waiver waiver : excuses) {
    names.push_back(spelling(waiver));
    declarers.insert(ledger().declared[waiver].begin(), ledger().declared[waiver].end());
  }
  trial_result().waivers << fmt::to_string(fmt::join(names, " "));
  trial_result().declared_by << fmt::to_string(fmt::join(declarers, " "));
  trial_result().message << message;
  for (const auto& [who, suspicion] : ledger().suspicions)
    trial_result().message << "\n" << suspicion;
  conclude(ending);
}

}  // namespace gmplab::check
