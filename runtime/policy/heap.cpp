#include <gmplab/policy/heap.hpp>

namespace gmplab::policy {

void Heap::push(G& g) {
  const Node node{rank_(g), arrivals_++, &g};
  std::size_t hole = ++size_;
  if (hole / 2 >= lines_.size()) lines_.resize(2 * lines_.size() + 1);
  for (; hole > 1 && node.precedes(at(hole / 2)); hole /= 2) at(hole) = at(hole / 2);
  at(hole) = node;
}

G& Heap::pop() {
  G& first = *at(1).g;
  const Node last = at(size_--);
  std::size_t hole = 1;
  for (std::size_t child = 2; child <= size_; child = 2 * hole) {
    if (child < size_ && at(child + 1).precedes(at(child))) ++child;
    if (last.precedes(at(child))) break;
    at(hole) = at(child);
    hole = child;
  }
  at(hole) = last;
  if (&first == known_oldest_) known_oldest_ = nullptr;
  return first;
}

const G* Heap::oldest() {
  if (known_oldest_ != nullptr || size_ == 0) return known_oldest_;
  std::size_t oldest = 1;
  for (std::size_t index = 2; index <= size_; ++index) {
    if (at(index).arrival < at(oldest).arrival) oldest = index;
  }
  return known_oldest_ = at(oldest).g;
}

}  // namespace gmplab::policy
