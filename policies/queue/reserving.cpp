// Cores that are kept free for short requests: the DARC policy of Perséphone (Demoulin et al., SOSP
// 2021). Each group of Gs is a type of request, whose service time and demand the dispatcher
// measures. Short types go first and may use any P. The first Ps run nothing else, even if that
// leaves them idle, and their number follows the short types' share of the demand.
//
// Wins on the tail of short requests among long ones, with no preemption. Loses on that of the long
// ones, which have fewer Ps; and it can do nothing for long requests that pass for a short type.
//
// Perséphone reserves cores for every group of like types, and drops requests in overload. Here
// there is only the one reserve, and types are told apart by `GoOptions::group`, not by a
// classifier.

#include <algorithm>
#include <cmath>
#include <gmplab/atomic.hpp>
#include <gmplab/policy/bases/dispatched_queues.hpp>

namespace gmplab::policy {
namespace {

/// Higher groups share the last type.
constexpr int types = 4;
/// A type is short if its mean service time is within this factor of the shortest.
constexpr double alike = 4;

class Reserving final : public DispatchedQueues {
 public:
  explicit Reserving(const Setup& setup)
      : DispatchedQueues(setup, types),
        window_(setup.settings.duration("window")),
        seen_(setup.procs) {}

  bool measures_run_time() const override { return true; }
  std::vector<Waiver> waivers() const override {
    return {Waiver::behind_urgent, Waiver::beside_idle_p};
  }

  Place place(const View& /*view*/, G& g, Reason /*reason*/) override {
    return Place::shared(type_of(g));
  }
  // Each turn counts as one request, so that a G that never ends has a service time too.
  void on_run(const View& view, G& g) override {
    DispatchedQueues::on_run(view, g);
    seen_[view.p()].had_run = g.time_run;
  }
  void on_stop(const View& view, G& g, Stop /*why*/) override { on_exit(view, g); }
  void on_exit(const View& view, G& g) override {
    OfP& own = seen_[view.p()];
    own.turns[type_of(g)].fetch_add(1);
    own.time[type_of(g)].fetch_add((g.time_run - own.had_run).count());
  }

  void on_tick(const View& view, Actions& actions) override {
    if (view.now() >= next_profile_) profile(view);
    const auto waits = [&](const Type& type) { return view.queued_shared(type.queue) > 0; };
    for (int p = 0; p < view.procs(); ++p) {
      const auto type = std::ranges::find_if(by_length_, waits);
      if (type == by_length_.end()) return;
      if ((type->is_short || p >= reserved_) && is_free(view, p))
        send(view, actions, type->queue, p);
    }
  }

  void report(std::map<std::string, std::uint64_t>& counters) const override {
    counters["reserved_ps"] = reserved_;
  }

 private:
  struct alignas(platform::cache_line) OfP {
    std::array<Atomic<std::int64_t>, types> turns, time;
    Duration had_run{0};
  };
  struct Type {
    double mean() const { return turns > 0 ? time / turns : INFINITY; }

    int queue;
    double turns = 0, time = 0;
    bool is_short = false;
  };

  static int type_of(const G& g) { return std::min<int>(g.group, types - 1); }

  void profile(const View& view) {
    constexpr double memory = 0.98;  // Rare types need many windows to show their demand.
    for (Type& type : by_length_) {
      if (type.turns < 0.001) type = {type.queue};  // It has long stopped coming.
      type.turns *= memory;
      type.time *= memory;
      for (auto& of_p : seen_) {
        type.turns += of_p.turns[type.queue].exchange(0);
        type.time += of_p.time[type.queue].exchange(0);
      }
    }
    std::ranges::stable_sort(by_length_, {}, &Type::mean);
    double of_short = 0, of_long = 0;
    for (Type& type : by_length_) {
      type.is_short = type.mean() <= alike * by_length_.front().mean();
      (type.is_short ? of_short : of_long) += type.time;
    }
    const int ps = view.procs() - view.parked_ps();
    const int share =
        of_long > 0 ? std::max(1L, std::lround(ps * of_short / (of_short + of_long))) : 0;
    reserved_ = std::min(share, ps - 1);
    next_profile_ = view.now() + window_;
  }

  Duration window_;
  std::vector<OfP> seen_;
  // The dispatcher's own.
  alignas(platform::cache_line) std::array<Type, types> by_length_{{{0}, {1}, {2}, {3}}};
  int reserved_ = 0;
  Time next_profile_;
};

const Register<Reserving> registered(
    "reserving", "a dispatcher keeps some Ps free for the groups whose Gs are short",
    {Parameter::duration("window", "1ms", "10us", "10s", "how often the reserve is worked out")});

}  // namespace
}  // namespace gmplab::policy
