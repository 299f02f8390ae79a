#include <gmplab/platform/atomic.hpp>
#include <gmplab/policy/containers.hpp>

namespace gmplab::policy {

void Fifo::push(G& g) {
  g.link = nullptr;
  if (first_ == nullptr) {
    first_ = &g;
  } else {
    platform::note_write(last_, sizeof(G));
    last_->link = &g;
  }
  last_ = &g;
}

G& Fifo::pop() {
  G& g = *first_;
  platform::note_read(&g, sizeof(G));
  first_ = g.link;
  return g;
}

}  // namespace gmplab::policy
