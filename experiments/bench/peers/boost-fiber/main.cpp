// The cases in Boost.Fiber, with its own schedulers, pooled stacks, and the child run first.

#include <fmt/format.h>

#include <utility>  // Boost 1.74's Asio needs it first.

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/fiber/all.hpp>
#include <deque>
#include <latch>
#include <thread>

#include "peers/harness/blocking.hpp"

namespace {

namespace asio = boost::asio;
namespace fibers = boost::fibers;
using asio::ip::tcp;

/// A free list for each thread, since Boost's own pool is not safe once fibers change threads.
/// The calls are never inlined, or a fiber that has moved could use its last thread's list.
class PooledStack {
 public:
  [[gnu::noinline]] static boost::context::stack_context allocate() {
    if (idle().empty()) return fibers::fixedsize_stack(size).allocate();
    const boost::context::stack_context stack = idle().back();
    idle().pop_back();
    return stack;
  }

  [[gnu::noinline]] static void deallocate(boost::context::stack_context& stack) noexcept {
    idle().push_back(stack);
  }

 private:
  static constexpr std::size_t size = 32 * 1024;

  static std::vector<boost::context::stack_context>& idle() {
    thread_local std::vector<boost::context::stack_context> stacks;
    return stacks;
  }
};

struct Fibers {
  using Task = fibers::fiber;
  using Mutex = fibers::mutex;
  using Promise = fibers::promise<void>;
  using Channel = fibers::unbuffered_channel<std::int64_t>;
  using Group = peer::Counted<Fibers>;

  template <class F>
  static Task start(F task) {
    return {fibers::launch::dispatch, std::allocator_arg, PooledStack(), std::move(task)};
  }
  static void yield() { boost::this_fiber::yield(); }
};

/// One thread keeps the default scheduler, since work_stealing would look for a victim for ever.
void start_workers(int procs) {
  if (procs == 1) return;
  static std::latch ready(procs);
  const auto enlist = [procs] {
    fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(procs);
    ready.arrive_and_wait();
  };
  for (int worker = 1; worker < procs; ++worker) {
    std::thread([enlist] {
      enlist();
      fibers::promise<void> never;
      never.get_future().wait();
    }).detach();
  }
  enlist();
}

/// Parks the fiber until Asio's operation is done. Gives its bytes, or 0 if it has failed.
template <class Begin>
std::size_t await(Begin begin) {
  fibers::promise<std::size_t> done;
  begin([&done](boost::system::error_code error, std::size_t size) {
    done.set_value(error ? 0 : size);
  });
  return done.get_future().get();
}

void converse(tcp::socket& socket) {
  socket.set_option(tcp::no_delay(true));
  peer::converse(
      [&](std::span<char> room) {
        const auto buffer = asio::buffer(room.data(), room.size());
        return await([&](auto done) { socket.async_read_some(buffer, done); });
      },
      [&](const std::string& reply) {
        return await([&](auto done) { asio::async_write(socket, asio::buffer(reply), done); }) > 0;
      });
}

/// Only Asio's handlers make a fiber ready, so after a yield the thread can sleep in Asio.
[[noreturn]] void drive(asio::io_context& loop) {
  const auto stays_alive = asio::make_work_guard(loop);
  while (true) {
    loop.run_one();
    loop.poll();
    boost::this_fiber::yield();
  }
}

/// Boost.Fiber has no poller. So each thread has an Asio loop, and connections are dealt in turn.
[[noreturn]] void serve(int procs) {
  std::deque<asio::io_context> loops;
  for (int worker = 0; worker < procs; ++worker) {
    std::thread(drive, std::ref(loops.emplace_back(1))).detach();
  }
  asio::io_context accepting;
  tcp::acceptor listener(accepting, {asio::ip::address_v4::loopback(), 0});
  fmt::print(stderr, "serving http://127.0.0.1:{}/\n", listener.local_endpoint().port());
  for (std::size_t accepted = 0;; ++accepted) {
    asio::io_context& loop = loops[accepted % loops.size()];
    const auto socket = std::make_shared<tcp::socket>(listener.accept(loop));
    asio::post(loop, [socket] { Fibers::start([socket] { converse(*socket); }).detach(); });
  }
}

}  // namespace

int main() {
  const peer::Request request = peer::read_request();
  if (request.workload == "http") serve(request.procs);
  start_workers(request.procs);
  // In a fiber, since a thread's own context cannot be stolen.
  Fibers::start([&] { peer::finish(peer::any_case<Fibers>(request)); }).join();
}
