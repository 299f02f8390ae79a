#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <gmplab/policy/containers.hpp>
#include <vector>

namespace gmplab::policy {

/// A binary heap. The G of lowest rank comes out first, and equal ones first in, first out.
class alignas(platform::cache_line) Heap final : public SharedQueue {
 public:
  /// Asked once for each push.
  using Rank = std::function<std::int64_t(const G&)>;

  explicit Heap(Rank rank) : rank_(std::move(rank)) {}

  void push(G& g) override;
  G& pop() override;
  /// Looks at every G, whenever the oldest has left since the last call.
  const G* oldest() override;

 private:
  struct Node {
    bool precedes(const Node& other) const {
      return rank != other.rank ? rank < other.rank : arrival < other.arrival;
    }

    std::int64_t rank;
    std::uint64_t arrival;
    G* g;
  };
  /// Nodes are numbered from 1, so that siblings share a line.
  struct alignas(platform::cache_line) Line {
    std::array<Node, 2> nodes;
  };

  Node& at(std::size_t index) { return lines_[index / 2].nodes[index % 2]; }

  std::size_t size_ = 0;
  std::uint64_t arrivals_ = 0;
  const G* known_oldest_ = nullptr;
  std::vector<Line> lines_;
  Rank rank_;
};

}  // namespace gmplab::policy
