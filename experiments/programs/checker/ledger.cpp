#include "checker/ledger.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace gmplab::check {
namespace {

std::string_view spelling(policy::Waiver waiver) {
  switch (waiver) {
    case policy::Waiver::behind_newer:
      return "behind_newer";
    case policy::Waiver::behind_urgent:
      return "behind_urgent";
    case policy::Waiver::behind_local:
      return "behind_local";
    case policy::Waiver::behind_running:
      return "behind_running";
    case policy::Waiver::behind_call:
      return "behind_call";
    case policy::Waiver::beside_idle_p:
      break;
  }
  return "beside_idle_p";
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
  outcome().waivers << fmt::to_string(fmt::join(names, " "));
  outcome().declared_by << fmt::to_string(fmt::join(declarers, " "));
  outcome().message << message;
  for (const auto& [who, suspicion] : ledger().suspicions) outcome().message << "\n" << suspicion;
  conclude(ending);
}

}  // namespace gmplab::check
