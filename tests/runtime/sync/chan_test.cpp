#include <gmock/gmock.h>

#include <deque>
#include <memory>

#include "runtime/every_preset.hpp"
#include "runtime/holding.hpp"

namespace gmplab::test {
namespace {

class Channels : public EveryPreset {};
GMPLAB_TEST_EVERY_PRESET(Channels);

TEST(Channel, BehavesAsABoundedQueue) {
  Random random(1);
  for (std::size_t capacity = 0; capacity < 200; ++capacity) {
    const Chan<int> channel(capacity);
    std::deque<int> model;
    for (int step = 0; step < 1000; ++step) {
      if (random.below(1000) > step) {  // Fills first, and then drains.
        ASSERT_EQ(channel.try_send(step), model.size() < capacity);
        if (model.size() < capacity) model.push_back(step);
      } else if (model.empty()) {
        ASSERT_EQ(channel.try_recv(), std::nullopt);
      } else {
        ASSERT_EQ(channel.try_recv(), model.front());
        model.pop_front();
      }
      ASSERT_EQ(channel.size(), model.size());
    }
    EXPECT_EQ(channel.capacity(), capacity);
  }
}

TEST_P(Channels, ManySendersAndReceiversLoseNothingAndKeepOrder) {
  constexpr int each = scaled(1000);
  for (const int capacity : {0, 1, 7}) {
    std::vector<std::atomic<int>> seen(std::size_t{4} * each);
    run([&] {
      const Chan<std::unique_ptr<int>> channel(capacity);
      go([channel] {
        go_and_wait(4, [&](int sender) {
          for (int i = 0; i < each; ++i) channel.send(std::make_unique<int>(sender * each + i));
        });
        channel.close();
      });
      go_and_wait(4, [&](int /*receiver*/) {
        std::array<int, 4> last = {-1, -1, -1, -1};
        while (const auto box = channel.recv()) {
          const int value = **box;
          EXPECT_LT(std::exchange(last.at(value / each), value), value);
          ++seen[value];
        }
      });
    });
    EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), seen.size());
  }
}

TEST_P(Channels, ClosingReleasesEveryWaiterAndKeepsTheBuffer) {
  run([] {
    const Chan<int> empty;
    const Chan<int> full(1);
    full.send(1);
    go_and_wait(9, [&](int i) {
      if (i < 4) {
        EXPECT_EQ(empty.recv(), std::nullopt);
      } else if (i < 8) {
        EXPECT_THROW(full.send(2), ClosedChannel);
      } else {
        sleep_for(std::chrono::milliseconds(1));
        empty.close();
        full.close();
      }
    });
    EXPECT_EQ(full.recv(), 1);
    EXPECT_EQ(full.recv(), std::nullopt);
    EXPECT_THROW(full.close(), ClosedChannel);
  });
}

TEST_P(Channels, AValuePassesDownALongChain) {
  static constexpr int links = scaled(3000);
  run([] {
    const Chan<int> first;
    Chan<int> last = first;
    for (int i = 0; i < links; ++i) {
      const Chan<int> next;
      go([from = last, next] { next.send(from.recv().value_or(-links) + 1); });
      last = next;
    }
    first.send(0);
    EXPECT_EQ(last.recv(), links);
  });
}

}  // namespace
}  // namespace gmplab::test
