#include <algorithm>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

std::vector<Entry>& entries() {
  static std::vector<Entry> all;
  return all;
}

}  // namespace

const std::vector<Entry>& workloads() { return entries(); }

void add(Entry entry) {
  const auto place =
      std::partition_point(entries().begin(), entries().end(),
                           [&](const Entry& other) { return other.name < entry.name; });
  if (place != entries().end() && place->name == entry.name) {
    throw BadInput("two workloads are named '" + entry.name + "'; give one another name");
  }
  entries().insert(place, std::move(entry));
}

}  // namespace gmplab::workload
