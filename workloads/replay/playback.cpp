#include "replay/playback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "replay/columns.hpp"

namespace gmplab::traffic {
namespace {

using namespace std::chrono_literals;

std::optional<Duration> unit_in(const Settings& settings) {
  const std::string& name = settings.text("unit");
  if (name.empty()) return std::nullopt;
  if (const auto unit = unit_named(name)) return unit;
  throw BadInput(fmt::format("workload.unit: {} is not {}", quoted(name), unit_names));
}

}  // namespace

std::vector<Parameter> Playback::parameters() {
  return {Parameter::file("file", "A CSV file with a row for each request"),
          Parameter::text("unit", "", "Of the times that have none in the file: ns, us, ms or s"),
          Parameter::real("load", 0, 0, 100, "share",
                          "If not 0, scale the gaps to offer this share of all Ps' time"),
          Parameter::duration("warmup", "0", "0", "86400s",
                              "Requests that arrive before this are not measured")};
}

Playback::Recording::Recording(Trace read) : trace(std::move(read)) {
  const std::int64_t size = std::ssize(trace.requests);
  Duration last{0};
  double together = 0;
  for (const TracedRequest& request : trace.requests) {
    service += request.service;
    together = request.arrival == last ? together + 1 : 1;
    burst += 2 * together - 1;  // These add up to the square of a burst's size.
    last = request.arrival;
  }
  burst /= size;
  // The trace ends one mean gap after its last request, or one mean service if it has no gaps.
  length = last + std::max(last > 0ns ? last / (size - 1) : service / size, 1ns);
}

/// Reads each trace only once, since a sweep checks thousands of points on a few of them.
std::shared_ptr<const Playback::Recording> Playback::open(const Settings& settings) {
  using Key = std::pair<std::string, std::optional<Duration>>;
  static std::map<Key, std::shared_ptr<const Recording>> opened;
  const Key key(settings.text("file"), unit_in(settings));
  if (key.first.empty()) throw BadInput("replay needs a trace; set workload.file to a CSV file");
  if (!opened.contains(key)) {
    opened.emplace(key, std::make_shared<Recording>(read_trace(key.first, key.second)));
  }
  return opened.at(key);
}

Playback::Playback(const workload::Setup& setup)
    : recording_(open(setup.settings)), warmup_(setup.settings.duration("warmup")) {
  if (const double load = setup.settings.real("load"); load > 0) set_load(load, setup.procs);
  const Duration last = paced(trace().requests.back().arrival);
  if (warmup_ > last) {
    throw BadInput(fmt::format(
        "workload.warmup leaves nothing to measure: the last arrival is at {}", to_string(last)));
  }
}

void Playback::set_load(double load, int procs) {
  if (trace().requests.back().arrival == 0ns || recording_->service == 0ns) {
    throw BadInput("workload.load needs a trace with some service, and gaps between its arrivals");
  }
  const auto length = recording_->service / (load * procs);
  if (length > longest_traffic) {
    throw BadInput(
        fmt::format("at this workload.load the trace lasts {:.3g} s, and the limit is {} s",
                    length / 1s, longest_traffic.count()));
  }
  stretch_ = length / recording_->length;
}

/// A double holds any time of a trace exactly, so a stretch of 1 changes none.
Duration Playback::paced(Duration time) const {
  return Duration(std::llround(time.count() * stretch_));
}

Duration Playback::end() const {
  return std::max(paced(recording_->length), paced(trace().requests.back().arrival) + 1ns);
}

std::optional<Request> Playback::next() {
  if (index_ == size()) return std::nullopt;
  const TracedRequest& traced = trace().requests[index_];
  return Request{index_++, paced(traced.arrival), traced.service};
}

}  // namespace gmplab::traffic
