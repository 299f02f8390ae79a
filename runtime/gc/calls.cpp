// The calls of gmplab/gc.hpp.

#include <atomic>
#include <stdexcept>

#include "gc/collector.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/failure.hpp"

namespace gmplab {
namespace {

using gc::Collector;

/// Once the run has a collector, no G loses its P by force. So the P stays the caller's.
core::P& running_p(const char* call) {
  core::M& m = core::running_m(call);
  const detail::RuntimeCall in_runtime(&m);
  Collector::of(*m.p);
  return *m.p;
}

gc::Local& running_local(const char* call) {
  core::P& p = running_p(call);
  return Collector::of(p).local(p);
}

Collector& running_collector(const char* call) { return Collector::of(running_p(call)); }

}  // namespace

void gc::collect() { running_collector("gmplab::gc::collect").collect(); }

gc::Status gc::status() {
  const core::Collector* collector =
      core::running_m("gmplab::gc::status").self.scheduler.collector.get();
  return collector != nullptr ? static_cast<const Collector*>(collector)->status() : Status{};
}

namespace detail {

std::size_t ManagedType::next_index() {
  static std::atomic<std::size_t> types{0};
  return types++;
}

Hold::Hold(const void* object) {
  if (object == nullptr) return;
  core::P& p = running_p("making a gmplab::gc::Root");
  slot_ = &Collector::of(p).add_root(p, object);
  run_ = run_number();
}

Hold::Hold(const Hold& other) noexcept : run_(other.run_) {
  if (other.slot_ == nullptr) return;
  const Visit visit;
  if (!other.holds()) return;
  slot_ = other.slot_;
  slot_->holders.fetch_add(1, std::memory_order_relaxed);
}

bool Hold::holds() const noexcept { return slot_ != nullptr && run_ == run_number(); }

void Hold::release() noexcept {
  const Visit visit;
  // The marker or P that finds the slot free also sees what this thread did with the object.
  if (holds()) slot_->holders.fetch_sub(1, std::memory_order_release);
}

Construction::Construction(const ManagedType& type)
    : local_(running_local("gmplab::gc::make")),
      outer_(local_.construction),
      span_(running_collector("gmplab::gc::make").span_for(local_, type)),
      place_(span_.take()) {
  local_.construction = this;
}

Construction::~Construction() {
  if (&running_local("gmplab::gc::make") != &local_ || local_.construction != this) {
    core::fail("a managed object's constructor has passed a checkpoint");
  }
  local_.construction = outer_;
}

void Construction::finish() { running_collector("gmplab::gc::make").adopt(local_, span_, place_); }

void Construction::admit(const void* field) {
  const Construction* current = running_local("making a gmplab::gc::Ptr").construction;
  const auto lies_in_current = [&] {
    const auto start = reinterpret_cast<std::uintptr_t>(current->place_);
    return reinterpret_cast<std::uintptr_t>(field) - start < current->span_.type().size;
  };
  if (current == nullptr || !lies_in_current()) {
    throw std::logic_error(
        "a gc::Ptr has to lie in an object that gc::make is constructing; elsewhere, and in a "
        "std::vector, use a gc::Root");
  }
  if (current->span_.type().trace == nullptr) {
    throw std::logic_error(
        "an object with a gc::Ptr needs a public `void trace(const gc::Tracer&) const`");
  }
}

void pay_for_allocation() { running_collector("gmplab::gc::make").pay_for_allocation(); }

void shade(const void* object) {
  core::P& p = running_p("storing into a gmplab::gc::Ptr");
  Collector::of(p).shade(p, object);
}

void add_finalizer(void* object, std::function<void(void*)> finalizer) {
  core::P& p = running_p("gmplab::gc::add_finalizer");
  if (object == nullptr) throw std::invalid_argument("gc::add_finalizer was given a null Root");
  Collector::of(p).finalizers().add(p, object, std::move(finalizer));
}

}  // namespace detail
}  // namespace gmplab
