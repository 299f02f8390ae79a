#include "scheduler/state/g_pool.hpp"

#include <algorithm>
#include <mutex>

#include "platform/linux/mapping.hpp"

namespace gmplab::core {

void GPool::Stock::push(G& g) {
  g.link = top_;
  top_ = &g;
  ++size_;
}

G& GPool::Stock::pop() {
  G& g = *top_;
  top_ = static_cast<G*>(g.link);
  --size_;
  return g;
}

G& GPool::take(Stock& stock) {
  if (stock.size_ == 0) [[unlikely]] {
    refill(stock);
  }
  if (stock.next_id_ % ids_per_range == 0) [[unlikely]] {
    stock.next_id_ = ids_.fetch_add(ids_per_range, std::memory_order_relaxed);
  }
  G& g = stock.pop();
  if (stock.top_ != nullptr) stock.top_->prefetch();
  static_cast<policy::G&>(g) = {.id = ++stock.next_id_};
  return g;
}

void GPool::give(Stock& stock, G& g) {
  g.state = G::State::free;
  stock.push(g);
  if (stock.size_ >= 2 * batch_) [[unlikely]] {
    give_batch(stock);
  }
}

[[gnu::noinline]] void GPool::give_batch(Stock& stock) {
  const std::lock_guard held(lock_);
  spill(stock, batch_);
}

[[gnu::noinline]] void GPool::balance(Stock& stock) {
  if (stock.size_ > 1) spill(stock, stock.size_ - 1);
  if (stock.size_ > 0) return;
  if (batches_.empty()) return;
  stock.push(batches_.back().pop());
  if (batches_.back().size_ == 0) batches_.pop_back();
}

[[gnu::noinline]] void GPool::spill(Stock& stock, int count) {
  if (batches_.empty() || batches_.back().size_ + count > batch_) batches_.emplace_back();
  for (int i = 0; i < count; ++i) batches_.back().push(stock.pop());
}

bool GPool::take_batch(Stock& stock) {
  if (batches_.empty()) return false;
  stock.top_ = batches_.back().top_;
  stock.size_ = batches_.back().size_;
  batches_.pop_back();
  return true;
}

/// A run that has filled one slab is likely to fill the next, which a huge page brings in with one
/// fault.
void GPool::add_slab() {
  Slab& slab = *slabs_.emplace_back(std::make_unique_for_overwrite<Slab>());
  carved_ = 0;
  platform::advise_huge_pages(&slab, sizeof slab, /*wanted=*/slabs_.size() > 1);
}

[[gnu::noinline]] void GPool::refill(Stock& stock) {
  std::unique_lock held(lock_);
  if (take_batch(stock)) return;
  if (carved_ == slab_size) add_slab();
  const std::size_t from = carved_ * sizeof(G);
  const int count = std::min(batch_, slab_size - carved_);
  std::byte* memory = &slabs_.back()->bytes[from];
  carved_ += count;
  held.unlock();  // The first touch of a page takes far longer than anything else here.

  platform::note_resident(static_cast<std::ptrdiff_t>(count * sizeof(G)));
  for (int i = count - 1; i >= 0; --i) stock.push(*new (memory + i * sizeof(G)) G);
}

void GPool::for_each_live(const std::function<void(G&)>& visit) const {
  for (const auto& slab : slabs_) {
    const int count = slab == slabs_.back() ? carved_ : slab_size;
    for (int i = 0; i < count; ++i) {
      G& g = *std::launder(reinterpret_cast<G*>(&slab->bytes[i * sizeof(G)]));
      if (g.state != G::State::free) visit(g);
    }
  }
}

}  // namespace gmplab::core
