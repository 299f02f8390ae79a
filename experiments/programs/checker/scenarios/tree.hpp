#pragma once

#include <array>
#include <gmplab/gc.hpp>

namespace gmplab::check {

/// A full binary tree of managed objects of 64 bytes.
struct Tree {
  /// Builds a tree of this many levels, and passes no checkpoint while it does.
  explicit Tree(int levels = 1) {
    if (levels == 1) return;
    left = gc::make<Tree>(levels - 1);
    right = gc::make<Tree>(levels - 1);
  }
  void trace(const gc::Tracer& visit) const { visit(left, right); }
  int size() const { return 1 + (left ? left->size() : 0) + (right ? right->size() : 0); }

  gc::Ptr<Tree> left;
  gc::Ptr<Tree> right;
  std::array<char, 48> ballast{};
};

}  // namespace gmplab::check
