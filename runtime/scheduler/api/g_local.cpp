#include <gmplab/atomic.hpp>
#include <gmplab/g_local.hpp>

#include "scheduler/checkpoint.hpp"

namespace gmplab::detail {
namespace {

constinit Atomic<std::uint64_t> keys{0};

}  // namespace

std::uint64_t new_local_key() { return keys.fetch_add(1); }

Local& local(std::uint64_t key, Local* (*make)()) {
  const core::M* m = core::current_m();
  if (m == nullptr || m->g == nullptr) m = &core::running_m("gmplab::GLocal");
  core::Frame& frame = *m->g->frame;
  for (Local* value = frame.locals; value != nullptr; value = value->older) {
    if (value->key == key) return *value;
  }
  Local* made = make();
  made->key = key;
  made->older = std::exchange(frame.locals, made);
  return *made;
}

}  // namespace gmplab::detail
