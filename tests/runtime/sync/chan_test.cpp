#include <gmock/gmock.h>

#include <deque>
#include <memory>
#include <numeric>
#include <variant>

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

template <class T>
void expect_tries_to_need_a_partner(const T& value) {
  const Chan<T> channel;
  EXPECT_FALSE(channel.try_send(value));
  EXPECT_FALSE(channel.try_recv());
  auto receiver = go_joinable([channel] { return channel.recv(); });
  while (!channel.try_send(value)) yield();
  EXPECT_TRUE(receiver.join() == value);

  go([channel, value] { channel.send(value); });
  std::optional<T> received;
  while (!(received = channel.try_recv())) yield();
  EXPECT_TRUE(received == value);
  EXPECT_FALSE(channel.try_recv());
}

TEST_P(Channels, ATrySucceedsOnceAPartnerWaitsWhateverTheType) {
  run([] {
    expect_tries_to_need_a_partner(true);
    expect_tries_to_need_a_partner(std::string(100, 'x'));
    expect_tries_to_need_a_partner(std::monostate());
  });
}

TEST_P(Channels, APoolOfRelaysKeepsTheCountAndTheSum) {
  static constexpr std::int64_t count = scaled(10'000);
  run([] {
    const Chan<std::int64_t> in(60);
    const Chan<std::int64_t> out(60);
    go([in] {
      for (std::int64_t i = 1; i <= count; ++i) in.send(i);
      in.close();
    });
    go([in, out] {
      go_and_wait(23, [&](int relay) {
        while (const auto value = in.recv()) {
          if (*value % 23 == relay) yield();
          out.send(*value);
        }
      });
      out.close();
    });
    std::int64_t received = 0;
    std::int64_t sum = 0;
    for (; const auto value = out.recv(); ++received) sum += *value;
    EXPECT_EQ(received, count);
    EXPECT_EQ(sum, count * (count + 1) / 2);
  });
}

TEST_P(Channels, APipelineOfFiltersFindsThePrimes) {
  std::vector<int> primes;
  run([&] {
    Chan<int> numbers;
    go([numbers] {
      for (int i = 2; i < 100; ++i) numbers.send(i);
      numbers.close();
    });
    while (const std::optional<int> prime = numbers.recv()) {
      primes.push_back(*prime);
      const Chan<int> rest;
      go([from = std::exchange(numbers, rest), rest, prime] {
        while (const std::optional<int> n = from.recv()) {
          if (*n % *prime != 0) rest.send(*n);
        }
        rest.close();
      });
    }
  });
  EXPECT_EQ(primes, (std::vector{2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31, 37, 41,
                                 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97}));
}

/// A power series whose G works out a coefficient only when asked for it.
struct Series {
  template <class Term>
  static Series of(Term term) {
    const Series series;
    go([series, term]() mutable {
      while (series.demand.recv()) series.terms.send(term());
    });
    return series;
  }
  int next() const {
    demand.send({});
    return *terms.recv();
  }

  Chan<std::monostate> demand;
  Chan<int> terms;
};

Series product(const Series& f, const Series& g) {
  return Series::of([f, g, a = std::vector<int>(), b = std::vector<int>()]() mutable {
    auto from_f = go_joinable([f] { return f.next(); });
    b.push_back(g.next());
    a.push_back(from_f.join());
    return std::inner_product(a.begin(), a.end(), b.rbegin(), 0);
  });
}

TEST_P(Channels, ANetworkDrivenByDemandMultipliesPowerSeries) {
  run([] {
    const auto ones = [] { return Series::of([] { return 1; }); };  // 1 / (1 - x)
    const Series fourth_power = product(product(ones(), ones()), product(ones(), ones()));
    for (int n = 0; n < 20; ++n) EXPECT_EQ(fourth_power.next(), (n + 1) * (n + 2) * (n + 3) / 6);
  });
}

}  // namespace
}  // namespace gmplab::test
