// The fork-join cases in oneTBB. A task has no stack of its own, so it cannot yield or block.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include "peers/harness/fork_join.hpp"

namespace {

struct Tbb {
  struct Group : tbb::task_group {
    explicit Group(std::int64_t /*count*/) {}
  };
};

}  // namespace

int main() {
  // LD_LIBRARY_PATH can put another library in its place, and the recorded version would be wrong.
  if (TBB_runtime_interface_version() != TBB_INTERFACE_VERSION) {
    peer::fail(std::string("this was built for oneTBB " TBB_VERSION_STRING ", but has loaded ") +
               TBB_runtime_version());
  }
  const peer::Request request = peer::read_request();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, request.procs);
  tbb::task_arena(request.procs).execute([&] { peer::finish(peer::fork_join_case<Tbb>(request)); });
}
