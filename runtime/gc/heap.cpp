#include "gc/heap.hpp"

#include <mutex>

#include "scheduler/activity_scope.hpp"

namespace gmplab::gc {
namespace {

constexpr std::size_t spans_per_arena = 128;
/// A G that needs a span sweeps this many at most before it grows the heap, which bounds its delay.
constexpr int sweeps_per_refill = 16;

template <class T>
T& entry_for(const detail::ManagedType& type, std::vector<T>& table) {
  if (table.size() <= type.index) table.resize(type.index + 1);
  return table[type.index];
}

Span* pop(std::vector<Span*>& spans) {
  if (spans.empty()) return nullptr;
  Span* last = spans.back();
  spans.pop_back();
  return last;
}

}  // namespace

Heap::~Heap() {
  for (const auto* spans : {&swept_, &unswept_}) {
    for (Span* span : *spans) {
      if (span->type().destroy == nullptr) continue;
      span->sweep(Colour::even);
      span->sweep(Colour::odd);
    }
  }
}

Span& Heap::span_with_room(Cache& cache, const detail::ManagedType& type) {
  Span*& span = entry_for(type, cache);
  if (span == nullptr || !span->has_room()) span = &refill(type);
  return *span;
}

Span& Heap::refill(const detail::ManagedType& type) {
  for (int sweeps = 0;; ++sweeps) {
    std::unique_lock held(lock_);
    Span* span = pop(entry_for(type, with_room_));
    const bool has_empty = !empty_.empty();
    held.unlock();
    if (span != nullptr && span->has_room()) return *span;
    if (has_empty || sweeps == sweeps_per_refill || !sweep_one()) return start_span(type);
  }
}

Span& Heap::start_span(const detail::ManagedType& type) {
  std::unique_lock held(lock_);
  const bool is_new = empty_.empty();
  std::byte* block = is_new ? carve() : reinterpret_cast<std::byte*>(pop(empty_));
  swept_.push_back(reinterpret_cast<Span*>(block));
  held.unlock();  // The first touch of a page takes far longer than anything else here.
  if (is_new) platform::note_first_use(block, Span::bytes);
  return *new (block) Span(type);
}

/// An arena has one span to spare, so it yields the same number wherever it lies.
std::byte* Heap::carve() {
  if (carved_ % spans_per_arena == 0) arenas_.emplace_back((spans_per_arena + 1) * Span::bytes);
  std::byte* arena = arenas_.back().data();
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(arena) % Span::bytes;
  return arena + (carved_++ % spans_per_arena + 1) * Span::bytes - skew;
}

void Heap::set_aside() {
  const std::lock_guard held(lock_);
  unswept_.swap(swept_);
  for (std::vector<Span*>& spans : with_room_) spans.clear();
  dead_ = Colour::free;
}

void Heap::open_sweep(Colour dead) {
  const std::lock_guard held(lock_);
  dead_ = dead;
}

bool Heap::sweep_one() {
  std::unique_lock held(lock_);
  const Colour dead = dead_;
  Span* span = dead != Colour::free ? pop(unswept_) : nullptr;
  if (span == nullptr) return false;
  ++being_swept_;
  held.unlock();

  const core::ActivityScope scope(core::Activity::collector);
  const Span::Swept swept = span->sweep(dead);
  platform::charge(tuning_.sweep_cost * span->cells());

  held.lock();
  --being_swept_;
  objects_freed_ += swept.freed;
  (swept.kept == 0 ? empty_ : swept_).push_back(span);
  if (swept.kept > 0 && swept.kept < span->cells()) {
    entry_for(span->type(), with_room_).push_back(span);
  }
  return true;
}

int Heap::being_swept() {
  const std::lock_guard held(lock_);
  return being_swept_;
}

}  // namespace gmplab::gc
