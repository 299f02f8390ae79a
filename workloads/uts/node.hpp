#pragma once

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

}  // namespace gmplab::unbalanced
