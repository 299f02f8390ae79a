// An M that has been woken does not sleep again, as under OpenMP's OMP_WAIT_POLICY=active. The one
// exception is a run in which no G has run for a long time, so that a deadlock is still found.
//
// Wins on latency, as no work pays for a wake-up. Loses a whole CPU for each P, whatever the load.

#include <gmplab/policy/bases/tunable_spin.hpp>

namespace gmplab::policy {
namespace {

class Always final : public TunableSpin {
 public:
  explicit Always(const Setup& setup)
      : TunableSpin(setup), linger_(setup.settings.duration("linger")), last_life_(setup.procs) {}

  bool keep_spinning(const View& view, Duration spun) override {
    Duration& last_life = last_life_[view.p()];
    const int without_g = view.spinning_ms() + view.idle_ps() + view.parked_ps();
    if (spun == Duration(0) || without_g < view.procs()) last_life = spun;
    return spun - last_life < linger_;
  }

 private:
  Duration linger_;
  /// How far into its spin each P last saw a busy one.
  PerP<Duration> last_life_;
};

const Register<Always> registered("always",
                                  "an M without work searches for as long as the program is active",
                                  {Parameter::duration("linger", "100ms", "1us", "60s",
                                                       "how long Ms search on once no P has a G")});

}  // namespace
}  // namespace gmplab::policy
