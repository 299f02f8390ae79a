#pragma once

#include <functional>
#include <gmplab/detail/lock.hpp>
#include <memory>
#include <vector>

#include "scheduler/state/g.hpp"

namespace gmplab::core {

/// A run's G descriptors, in use or free. Each thread keeps a stock, and trades with the shared
/// list a batch at a time.
class GPool {
 public:
  /// Free Gs, last in and first out, and a range of ids.
  class Stock {
    friend GPool;

    void push(G& g);
    G& pop();

    G* top_ = nullptr;
    int size_ = 0;
    std::uint64_t next_id_ = 0;
  };

  /// `lock` guards the shared list; null for a lock of its own.
  GPool(detail::Lock* lock, int batch)
      : lock_(lock != nullptr ? *lock : own_lock_), batch_(batch) {}

  /// A free G with a new id. Throws std::bad_alloc.
  G& take(Stock& stock);
  void give(Stock& stock, G& g);

  /// Leaves the stock with exactly one G, if any is free. The caller holds the lock. Go 1.0 has one
  /// free list and no stocks; calling this whenever the lock is held anyway moves Gs as it does.
  void balance(Stock& stock);

  /// Visits every G that is not free. Nothing else may be using the pool.
  void for_each_live(const std::function<void(G&)>& visit) const;

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20U;
  static constexpr int slab_size = huge_page / sizeof(G);
  static constexpr std::uint64_t ids_per_range = 1024;

  struct alignas(huge_page) Slab {
    std::array<std::byte, slab_size * sizeof(G)> bytes;
  };

  void add_slab();
  void refill(Stock& stock);
  void spill(Stock& stock, int count);
  void give_batch(Stock& stock);
  bool take_batch(Stock& stock);

  alignas(platform::cache_line) platform::Atomic<std::uint64_t> ids_{0};
  alignas(platform::cache_line) detail::Lock own_lock_;
  std::vector<Stock> batches_;
  std::vector<std::unique_ptr<Slab>> slabs_;
  int carved_ = slab_size;  // How many Gs of the last slab have been handed out.

  alignas(platform::cache_line) detail::Lock& lock_;
  int batch_;
};

}  // namespace gmplab::core
