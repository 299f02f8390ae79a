#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace gmplab::sim {

/// The stores that a thread has made and no other can see yet, oldest first.
class StoreBuffer {
 public:
  struct Store {
    void* word;
    std::uint64_t value;
    std::size_t size;
  };

  bool empty() const { return stores_.empty(); }

  void push(void* word, const void* value, std::size_t size) {
    stores_.push_back({word, 0, size});
    std::memcpy(&stores_.back().value, value, size);
  }

  /// Writes the oldest store to memory, and returns the word that it wrote.
  const void* commit_oldest() {
    const Store oldest = stores_.front();
    stores_.erase(stores_.begin());
    std::memcpy(oldest.word, &oldest.value, oldest.size);
    return oldest.word;
  }

  /// The value of the newest store to `word`, or null.
  const void* find(const void* word) const {
    for (auto store = stores_.rbegin(); store != stores_.rend(); ++store) {
      if (store->word == word) return &store->value;
    }
    return nullptr;
  }

  /// Drops the stores to a word whose life has ended, so that they cannot land on its successor.
  void forget(const void* word) {
    if (empty()) return;
    std::erase_if(stores_, [word](const Store& store) { return store.word == word; });
  }

 private:
  std::vector<Store> stores_;
};

}  // namespace gmplab::sim
