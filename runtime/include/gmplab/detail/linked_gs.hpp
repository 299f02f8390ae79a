#pragma once

#include <gmplab/policy/policy.hpp>
#include <span>

namespace gmplab::detail {

/// The two ends of a `policy::Fifo`, whose calls these are.
struct LinkedGs {
  void push(policy::G& g) {
    g.link = nullptr;
    append(g, g);
  }
  void push_linked(std::span<policy::G* const> gs) {
    gs.back()->link = nullptr;
    append(*gs.front(), *gs.back());
  }
  policy::G& pop() {
    policy::G& g = *first;
    first = g.link;
    return g;
  }

  policy::G* first = nullptr;
  /// Means nothing while the list is empty.
  policy::G* last = nullptr;

 private:
  void append(policy::G& front, policy::G& back) {
    (first == nullptr ? first : last->link) = &front;
    last = &back;
  }
};

}  // namespace gmplab::detail
