#pragma once

#include <cstdint>
#include <gmplab/time.hpp>
#include <memory>
#include <optional>

namespace gmplab::traffic {

/// The longest that traffic may last.
inline constexpr std::chrono::seconds longest_traffic{1'000'000};

struct Request {
  /// In the order of arrival, from 0.
  std::int64_t index;
  /// From the start of the traffic.
  Duration arrival;
  /// Of all its tasks together.
  Duration service;
};

/// When each request arrives and what it costs. Neither depends on the scheduler, so every
/// scheduler meets the same traffic.
class Arrivals {
 public:
  virtual ~Arrivals() = default;

  /// It goes on from where this one stands.
  virtual std::unique_ptr<Arrivals> copy() const = 0;
  /// Empty once they are through.
  virtual std::optional<Request> next() = 0;
  /// Once they are through: the end of the time that they cover.
  virtual Duration end() const = 0;

  /// Requests that arrive before this are served, but not measured.
  virtual Duration warmup() const = 0;
  /// How many requests arrive at the same instant as a typical one, itself included.
  virtual double burst() const = 0;
  /// Of one task.
  virtual Duration mean_service() const = 0;
};

}  // namespace gmplab::traffic
