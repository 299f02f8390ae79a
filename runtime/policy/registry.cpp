#include <algorithm>
#include <gmplab/policy/registry.hpp>
#include <tuple>

namespace gmplab::policy {
namespace {

// Function statics, since policies register themselves before main.
std::vector<Entry>& all_policies() {
  static std::vector<Entry> entries;
  return entries;
}

std::vector<Preset>& all_presets() {
  static std::vector<Preset> entries;
  return entries;
}

}  // namespace

const std::vector<Entry>& policies() { return all_policies(); }
const std::vector<Preset>& presets() { return all_presets(); }

void add(Entry entry) {
  const auto sorts_after = [&](const Entry& other) {
    return std::tie(other.kind, other.name) > std::tie(entry.kind, entry.name);
  };
  std::vector<Entry>& entries = all_policies();
  const auto position = std::find_if(entries.begin(), entries.end(), sorts_after);
  entries.insert(position, std::move(entry));
}

void add(Preset preset) { all_presets().push_back(std::move(preset)); }

}  // namespace gmplab::policy
