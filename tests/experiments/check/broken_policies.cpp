// A plugin in which each policy has one fault. test_check.py says what `check` must make of each.

#include <cstdio>
#include <cstdlib>
#include <gmplab/policy.hpp>
#include <mutex>
#include <stdexcept>
#include <vector>

namespace {
using namespace gmplab::policy;
using gmplab::none;

/// A correct local queue, for faults to be added to.
class Sound : public LocalQueue {
 public:
  int push(std::span<G* const> gs) override { return ring_.push(gs); }
  G* pop() override { return ring_.pop(); }
  int steal(std::span<G*> into) override { return ring_.steal(into); }
  int size() const override { return ring_.size(); }

 private:
  Ring ring_{256};
};

struct Drops final : Sound {
  int push(std::span<G* const> gs) override { return ++pushes == 5 ? 1 : Sound::push(gs); }
  int pushes = 0;
};

struct Repeats final : Sound {
  G* pop() override { return ++pops == 5 && last != nullptr ? last : last = Sound::pop(); }
  int pops = 0;
  G* last = nullptr;
};

struct Hoards final : Sound {
  int steal(std::span<G*> /*into*/) override { return 0; }
};

/// The owner and a thief can both take the first G, as nothing stops them between look and leap.
struct Races final : LocalQueue {
  int push(std::span<G* const> gs) override {
    all.insert(all.end(), gs.begin(), gs.end());
    return static_cast<int>(gs.size());
  }
  G* pop() override {
    const std::size_t first = head.load();
    if (first >= all.size()) return nullptr;
    head.store(first + 1);
    return all[first];
  }
  int steal(std::span<G*> into) override { return (into[0] = pop()) != nullptr ? 1 : 0; }
  int size() const override {
    const std::size_t first = head.load();
    return static_cast<int>(all.size() - first);
  }
  std::vector<G*> all;
  gmplab::Atomic<std::size_t> head{0};
};

template <class Container>
struct WithLocal : QueuePolicy {
  std::unique_ptr<LocalQueue> make_local(int /*p*/) override {
    return std::make_unique<Container>();
  }
  Place place(const View& /*view*/, G& /*g*/, Reason reason) override {
    return reason == Reason::spawned || reason == Reason::woken ? Place::local() : Place::shared();
  }
  int overdue(const View& /*view*/, std::uint64_t tick) override {
    return tick % 8 == 0 ? 0 : none;
  }
};

struct SharedDrops final : SharedQueue {
  void push(G& g) override {
    if (++pushes != 5) fifo.push(g);
  }
  G& pop() override { return fifo.pop(); }
  Fifo fifo;
  int pushes = 0;
};

struct SharedRepeats final : SharedQueue {
  void push(G& g) override { all.push_back(&g); }
  G& pop() override { return *all.at(++pops == 5 ? first - 1 : first++); }
  std::vector<G*> all;
  std::size_t first = 0;
  int pops = 0;
};

template <class Container>
struct WithShared final : QueuePolicy {
  std::unique_ptr<SharedQueue> make_shared(int /*queue*/) override {
    return std::make_unique<Container>();
  }
  Place place(const View& /*view*/, G& /*g*/, Reason /*reason*/) override {
    return Place::shared();
  }
};

struct BadQueue final : QueuePolicy {
  Place place(const View& /*view*/, G& /*g*/, Reason /*reason*/) override {
    return Place::shared(3);
  }
};

struct BadInbox final : QueuePolicy {
  Place place(const View& view, G& /*g*/, Reason /*reason*/) override {
    return Place::inbox(view.p());
  }
};

struct Unfair final : WithLocal<Sound> {
  int overdue(const View& /*view*/, std::uint64_t /*tick*/) override { return none; }
};

/// It declares something, but not what it does.
struct UnfairWithWrongWaiver final : WithLocal<Sound> {
  int overdue(const View& /*view*/, std::uint64_t /*tick*/) override { return none; }
  std::vector<Waiver> waivers() const override { return {Waiver::behind_call}; }
};

const Register<WithLocal<Drops>> drops("drops", "");
const Register<WithLocal<Repeats>> repeats("repeats", "");
const Register<WithLocal<Hoards>> hoards("hoards", "");
const Register<WithLocal<Races>> races("races", "");
const Register<WithShared<SharedDrops>> shared_drops("shared-drops", "");
const Register<WithShared<SharedRepeats>> shared_repeats("shared-repeats", "");
const Register<BadQueue> bad_queue("bad-queue", "");
const Register<BadInbox> bad_inbox("bad-inbox", "");
const Register<Unfair> unfair("unfair", "");
const Register<UnfairWithWrongWaiver> wrong_waiver("wrong-waiver", "");

struct InOrder : StealPolicy {
  int victim(const View& view, int /*pass*/, int step) override {
    return step < view.procs() ? step : none;
  }
};

struct BadVictim final : StealPolicy {
  int victim(const View& view, int /*pass*/, int step) override {
    return step < view.procs() ? view.p() + step + 1 : none;
  }
};

struct EndlessPass final : StealPolicy {
  int victim(const View& view, int /*pass*/, int step) override { return step % view.procs(); }
};

struct OneNeighbour final : StealPolicy {
  int victim(const View& view, int /*pass*/, int step) override {
    return step == 0 ? (view.p() + 1) % view.procs() : none;
  }
};

struct BadAmount final : InOrder {
  int amount(const View& /*view*/, int /*victim*/, int queued) override { return queued / 2; }
};

template <void (*Mishap)(const View&)>
struct OnSteal final : InOrder {
  void on_steal(const View& view, int /*victim*/, int /*taken*/) override { Mishap(view); }
};

void throw_up(const View& /*view*/) { throw std::runtime_error("no luck \xff"); }
void follow_null(const View& /*view*/) {
  std::printf("so far so good\n");
  volatile int* volatile nowhere = nullptr;
  *nowhere = 1;
}
void leave(const View& /*view*/) { std::exit(0); }
void lock_twice(const View& /*view*/) {
  static std::mutex mutex;
  mutex.lock();
  mutex.lock();
}
void poll_for_ever(const View& view) {
  while (view.idle_ps() >= 0) continue;
}

struct Misspells final : InOrder {
  explicit Misspells(const Setup& setup) { setup.settings.count("msot"); }
};

const Register<BadVictim> bad_victim("bad-victim", "");
const Register<EndlessPass> endless_pass("endless-pass", "");
const Register<OneNeighbour> one_neighbour("one-neighbour", "");
const Register<BadAmount> bad_amount("bad-amount", "");
const Register<OnSteal<throw_up>> throws("throws", "");
const Register<OnSteal<follow_null>> crashes("crashes", "");
const Register<OnSteal<leave>> exits("exits", "");
const Register<OnSteal<lock_twice>> blocks("blocks", "");
const Register<OnSteal<poll_for_ever>> loops("loops", "");
const Register<Misspells> misspells("misspells", "");

template <void (*Act)(const View&, Actions&)>
struct OnTick final : LocalQueues {
  using LocalQueues::LocalQueues;
  TickPlan tick_plan() const override { return {gmplab::Duration(200), /*on_dispatcher=*/true}; }
  void on_tick(const View& view, Actions& actions) override { Act(view, actions); }
};

void park_all(const View& view, Actions& actions) {
  for (int p = 0; p < view.procs(); ++p) actions.park(p);
}
void move_twice(const View& view, Actions& actions) {
  if (G* g = actions.take_from_p(0)) {
    actions.put(*g, Place::shared());
    actions.put(*g, Place::inbox(view.procs() - 1));
  }
}
void stop_all(const View& view, Actions& actions) {
  for (int p = 0; p < view.procs(); ++p) actions.stop_g(p);
}
void grant_nobody(const View& /*view*/, Actions& actions) { actions.grant(99); }

/// Each G that is stopped stops another in its turn.
struct Vendetta final : OneQueue {
  Place place(const View& view, G& /*g*/, Reason /*reason*/) override {
    for (int p = 0; p < view.procs(); ++p) {
      if (p != view.p() && view.is_busy(p)) return Place::shared().stopping(p);
    }
    return Place::shared();
  }
};

const Register<OnTick<park_all>> parks_all("parks-all", "");
const Register<OnTick<move_twice>> moves_twice("moves-twice", "");
const Register<OnTick<stop_all>> stops_all("stops-all", "");
const Register<OnTick<grant_nobody>> grants_nobody("grants-nobody", "");
const Register<Vendetta> vendetta("vendetta", "");

struct WakesABusyP final : SpinPolicy {
  bool chooses_idle_p() const override { return true; }
  int choose_idle_p(const View& /*view*/, std::span<const int> /*ps*/) override { return 0; }
};

/// It promises force, but never asks a G to stop.
struct EmptyThreat final : PreemptPolicy {
  gmplab::Duration force_after() const override { return gmplab::Duration(1000); }
};

const Register<WakesABusyP> wakes_a_busy_p("wakes-a-busy-p", "");
const Register<EmptyThreat> empty_threat("empty-threat", "");

struct NeverWakes final : SpinPolicy {
  Wake wake(const View& /*view*/, Reason /*reason*/) override { return Wake::never(); }
};

/// It forgets `needs_sysmon`, so beside a preempt policy without one it is never asked.
struct Forgetful final : HandoffPolicy {
  bool retakes(const View& /*view*/, const Call& /*call*/) override { return true; }
};

struct NeverStops final : PreemptPolicy {};

struct OneSet final : PlacementPolicy {
  std::vector<gmplab::CpuSet> place(const gmplab::Topology& /*topology*/,
                                    const gmplab::CpuSet& cpus, int /*procs*/) override {
    return {cpus};
  }
};

const Register<NeverWakes> never_wakes("never-wakes", "");
const Register<Forgetful> forgetful("forgetful", "");
const Register<NeverStops> never_stops("never-stops", "");
const Register<OneSet> one_set("one-set", "");

}  // namespace
