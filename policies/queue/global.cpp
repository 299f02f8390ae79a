// One locked FIFO for all Ps, which take one G at a time.
//
// Wins on tail latency with long tasks: no G waits behind a busy P while another P is free.
// Loses with short ones, as every push and pop crosses the same lock.

#include <gmplab/policy/queue.hpp>

namespace gmplab::policy {
namespace {

class Global final : public QueuePolicy {
 public:
  Place place(const View& /*view*/, G& /*g*/, Reason /*reason*/) override {
    return Place::shared();
  }

  std::span<const Place> sources(const View& /*view*/) override {
    static constexpr std::array order = {Place::shared()};
    return order;
  }
};

const Register<Global> registered("global",
                                  "one shared FIFO, from which a P takes one G at a time");

}  // namespace
}  // namespace gmplab::policy
