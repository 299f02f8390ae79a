#pragma once

#include <cstdint>
#include <gmplab/time.hpp>
#include <memory>
#include <optional>

namespace gmplab::traffic {

/// The longest that traffic may last.
inline constexpr std::chrono::seconds longest_traffic{1'000'000};

struct Request {
  /// Its number, in the order of arrival from 0.
  std::int64_t index;
  /// When it arrives, counted from the start of the traffic.
  Duration arrival;
  /// The computation that it needs, in all its tasks together.
  Duration service;
};

/// When each request arrives and what it costs. Neither depends on the scheduler, so every
/// scheduler meets the same traffic.
class Arrivals {
 public:
  virtual ~Arrivals() = default;

  /// A copy, which continues from the same request as this one.
  virtual std::unique_ptr<Arrivals> copy() const = 0;
  /// The next request; empty after the last.
  virtual std::optional<Request> next() = 0;
  /// When the traffic ends. Call it only after `next` has come to the end.
  virtual Duration end() const = 0;

  /// Requests that arrive before this are served, but not measured.
  virtual Duration warmup() const = 0;
  /// How many requests arrive at the same instant as a typical one, itself included.
  virtual double burst() const = 0;
  /// The mean service time of one task.
  virtual Duration mean_service() const = 0;
};

}  // namespace gmplab::traffic
