// The fork-join cases in oneTBB. A task has no stack of its own, so it cannot yield or block.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "peers/harness/fork_join.hpp"

namespace {

struct Tbb {
  struct Group : tbb::task_group {
    explicit Group(std::int64_t /*count*/) {}
  };
};

}  // namespace

int main() {
  const peer::Request request = peer::read_request();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, request.procs);
  tbb::task_arena(request.procs).execute([&] { peer::finish(peer::fork_join_case<Tbb>(request)); });
}
