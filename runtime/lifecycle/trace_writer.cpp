#include "lifecycle/trace_writer.hpp"

#include <fmt/format.h>

#include "trace/timeline.hpp"

namespace gmplab::core {
namespace {

std::uint64_t refused_events(const Scheduler& s) {
  std::uint64_t refused = 0;
  for (const auto& p : s.ps) refused += p->log.refused();
  s.for_each_other_actor(AtRest(), [&](const Actor& actor) { refused += actor.log.refused(); });
  return refused;
}

std::string describe(const Scheduler& s, const Tape::Recording& recording, Time origin) {
  std::string about = fmt::format(
      R"("gmplab_trace":1,"machine":{},"simulated":{},"procs":{},"seed":{},"events":{},"dropped":{})",
      ChromeFile::quoted(s.config.machine->name()), s.config.machine->simulated(), s.most_procs,
      s.config.seed, recording.events.size(), recording.dropped);
  const auto place = [&](Time time) { return (std::min(time, recording.end) - origin).count(); };
  const Window& window = s.observer.window;
  about += fmt::format(R"(,"measured_ns":[{},{}])", place(window.begin()), place(window.end()));
  for (const policy::Kind kind : policy::kinds) {
    const std::string key(policy::name_of(kind));
    about += fmt::format(R"(,"{}":{})", key, ChromeFile::quoted(s.config.settings.text(key)));
  }
  return about;
}

}  // namespace

TraceWriter::TraceWriter(Scheduler& s) : s_(s) {
  if (s.observer.tape) file_.emplace(s.config.settings.text("trace.file"));
}

void TraceWriter::write(Stats& stats) {
  if (!file_ || !s_.observer.tape) return;
  const Tape::Recording recording = s_.observer.tape->finish(platform::stamp(), refused_events(s_));
  stats.counters["trace_events"] = recording.events.size();
  stats.counters["trace_dropped"] = recording.dropped;
  if (recording.dropped > 0) stats.flags.emplace_back("trace_cut_short");
  if (!platform::watching_is_free()) stats.flags.emplace_back("traced");
  if (!stats.idle_with_work && recording.dropped == 0) {
    MissedTime missed(s_.observer.window, s_.most_procs);
    for (const Event& event : recording.events) missed.see(event);
    stats.idle_with_work = missed.until(recording.end);
  }

  const Time origin = recording.events.empty() ? recording.end : recording.events.front().time;
  file_->begin(describe(s_, recording, origin), origin);
  write_timeline(*file_, recording, s_.most_procs,
                 static_cast<int>(s_.threads.ms(AtRest()).size()));
  file_->close();
}

}  // namespace gmplab::core
