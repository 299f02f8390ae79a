#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace gmplab::unbalanced {

/// A node of an Unbalanced Tree Search. Its state is the SHA-1 of its parent's and its number.
class Node {
 public:
  static Node root(std::uint32_t seed) { return {std::array<unsigned char, 16>{}, seed, 0}; }
  Node child(std::uint32_t index) const { return {state_, index, depth_ + 1}; }

  int depth() const { return depth_; }
  /// In [0, 1).
  double draw() const;

 private:
  Node(std::span<const unsigned char> prefix, std::uint32_t number, int depth);

  std::array<unsigned char, 20> state_;
  int depth_;
};

/// The most children that a node can have, unless it is the root of a binomial tree.
inline constexpr int most_children = 100;

/// The rule that gives each node its number of children. The letters are the paper's.
struct Growth {
  /// Both are in the order of their parameter's choices.
  enum class Type { binomial, geometric, hybrid };
  enum class Shape { fixed, linear, cyclic, exponential };

  int children(const Node& node) const;

  Type type;
  Shape shape = Shape::fixed;
  double b = 0;
  int d = 0;
  double q = 0;
  int m = 0;
  std::uint32_t seed = 0;
};

struct Size {
  static Size of(const Node& node, int children) {
    return {1, children == 0 ? 1 : 0, node.depth()};
  }
  Size& operator+=(const Size& other) {
    nodes += other.nodes;
    leaves += other.leaves;
    depth = std::max(depth, other.depth);
    return *this;
  }

  std::int64_t nodes = 0;
  std::int64_t leaves = 0;
  int depth = 0;
};

/// Searches depth first, without Gs. Many parameters give a tree that never ends, so this throws
/// BadInput after `limit` nodes.
Size count_alone(const Growth& growth, std::int64_t limit);

}  // namespace gmplab::unbalanced
