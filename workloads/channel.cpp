// Half of the Ps produce into one channel and half consume from it, so its lock and its buffer pass
// from core to core with every item. On one P there is one G of each kind.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>

#include "start_together.hpp"

namespace gmplab::workload {
namespace {

class Channel : public Workload {
 public:
  explicit Channel(const Setup& setup)
      : pairs_(std::max(setup.procs / 2, 1)),
        items_(setup.settings.integer("items")),
        slots_(setup.settings.count("slots")),
        work_(setup.settings.duration("work")) {}

  void run() override {
    start_together(procs(), [](int /*g*/) {});  // Starting threads is not the cost of an item.
    const Chan<std::int64_t> channel(slots_);
    WaitGroup producing;
    WaitGroup consuming;
    const Time began = Clock::now();
    for (int pair = 0; pair < pairs_; ++pair) {
      producing.go([&, pair] { produce(channel, pair); });
      consuming.go([&] { consume(channel); });
    }
    producing.wait();
    channel.close();
    consuming.wait();
    taken_ = Clock::now() - began;
  }

  void report(Report& report) const override {
    report.ops = items_;
    report.check("sum", sum_.load(), items_ * (items_ - 1) / 2);
    report.metrics["op_ns"] = static_cast<double>(taken_.count()) / static_cast<double>(items_);
  }

 private:
  void produce(const Chan<std::int64_t>& channel, int first) const {
    for (std::int64_t item = first; item < items_; item += pairs_) {
      work(work_);
      channel.send(item);
    }
  }

  void consume(const Chan<std::int64_t>& channel) {
    std::int64_t sum = 0;
    while (const std::optional<std::int64_t> item = channel.recv()) {
      work(work_);
      sum += *item;
    }
    sum_.fetch_add(sum);
  }

  int pairs_;
  std::int64_t items_;
  int slots_;
  Duration work_;
  Duration taken_{0};
  Atomic<std::int64_t> sum_{0};
};

const Register<Channel> registered(
    "channel", "Producers and consumers share one buffered channel: a contended runtime lock",
    {Parameter::integer("items", 50'000, 1, 1'000'000'000, "items", "How many pass through it"),
     Parameter::integer("slots", 1000, 0, 100'000'000, "items", "Its capacity"),
     Parameter::duration("work", "115ns", "0", "1s", "What each side computes for an item")});

}  // namespace
}  // namespace gmplab::workload
