// Fibonacci with one spawn a call and no cut-off: fork-join with next to no work in a task.

#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>
#include <utility>

namespace gmplab::workload {
namespace {

std::int64_t forking_fib(int n) {
  if (n < 2) return n;
  std::int64_t forked = 0;
  WaitGroup child(1);
  go([&] {
    forked = forking_fib(n - 1);
    child.done();
  });
  const std::int64_t own = forking_fib(n - 2);
  child.wait();
  return forked + own;
}

std::int64_t joining_fib(int n) {
  if (n < 2) return n;
  JoinHandle<std::int64_t> forked = go_joinable([n] { return joining_fib(n - 1); });
  const std::int64_t own = joining_fib(n - 2);
  return forked.join() + own;
}

std::int64_t plain_fib(int n) {
  std::int64_t value = 0;
  for (std::int64_t next = 1; n > 0; --n) value = std::exchange(next, next + value);
  return value;
}

class Fib : public Workload {
 public:
  explicit Fib(const Setup& setup)
      : n_(setup.settings.count("n")), handles_(setup.settings.boolean("handles")) {}

  bool has_many_shallow_gs() const override { return true; }

  void run() override { value_ = handles_ ? joining_fib(n_) : forking_fib(n_); }

  void report(Report& report) const override {
    report.ops = plain_fib(n_ + 1);  // The root, and a G for each call that forks.
    report.check("value", value_, plain_fib(n_));
  }

 private:
  int n_;
  bool handles_;
  std::int64_t value_ = 0;
};

const Register<Fib> registered(
    "fib", "Recursive Fibonacci with a spawn in every call",
    {Parameter::integer("n", 25, 0, 45, "", "Which Fibonacci number"),
     Parameter::boolean("handles", false,
                        "Whether a parent waits by a join handle, or else a WaitGroup")});

}  // namespace
}  // namespace gmplab::workload
