#include <gmplab/policy/containers.hpp>

namespace gmplab::policy {

void Fifo::push(G& g) {
  g.link = nullptr;
  if (first_ == nullptr) {
    first_ = &g;
  } else {
    last_->link = &g;
  }
  last_ = &g;
}

void Fifo::push_linked(std::span<G* const> gs) {
  G* const second = gs.front()->link;
  push(*gs.front());
  last_->link = second;
  last_ = gs.back();
}

G& Fifo::pop() {
  G& g = *first_;
  first_ = g.link;
  return g;
}

}  // namespace gmplab::policy
