// Two Gs pass a count back and forth over unbuffered channels. Only one of a pair can run at a
// time, so waking a second thread for the other is pure loss: this is what the next slot is for.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class PingPong : public Workload {
 public:
  explicit PingPong(const Setup& setup)
      : pairs_(setup.settings.integer("pairs")),
        rounds_(setup.settings.integer("rounds")),
        returns_(setup.procs) {}

  void run() override {
    WaitGroup playing(2 * pairs_);
    for (std::int64_t pair = 0; pair < pairs_; ++pair) {
      const Chan<std::int64_t> ping;
      const Chan<std::int64_t> pong;
      go([ping, pong, &playing] {
        while (const auto count = ping.recv()) pong.send(*count + 1);
        playing.done();
      });
      go([this, ping, pong, &playing] {
        serve(ping, pong);
        playing.done();
      });
    }
    playing.wait();
  }

  void report(Report& report) const override {
    report.ops = pairs_ * rounds_;
    report.check("round_trips", returns_.sum(), report.ops);
  }

 private:
  void serve(const Chan<std::int64_t>& ping, const Chan<std::int64_t>& pong) {
    std::int64_t count = 0;
    for (std::int64_t round = 0; round < rounds_; ++round) {
      ping.send(count);
      count = pong.recv().value_or(0);
    }
    ping.close();
    returns_.local() += count;
  }

  std::int64_t pairs_;
  std::int64_t rounds_;
  PerP<std::int64_t> returns_;
};

const Register<PingPong> registered("pingpong",
                                    "Round trips over unbuffered channels: the cost of a wake-up",
                                    {Parameter::integer("rounds", 50'000, 1, 1'000'000'000,
                                                        "round trips", "How many each pair makes"),
                                     Parameter::integer("pairs", 1, 1, 500'000, "pairs",
                                                        "How many play at once")});

}  // namespace
}  // namespace gmplab::workload
