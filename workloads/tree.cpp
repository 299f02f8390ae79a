// Binary fork-join with a set grain, for scaling curves. At each level a G forks one half and
// goes on with the other, so there are as many Gs as leaves and each does one grain of work.

#include <gmplab/gmplab.hpp>
#include <gmplab/workload.hpp>

namespace gmplab::workload {
namespace {

class BinaryTree : public Workload {
 public:
  explicit BinaryTree(const Setup& setup)
      : depth_(setup.settings.count("depth")), grain_(setup.settings.duration("grain")) {}

  bool has_many_shallow_gs() const override { return true; }

  void run() override { leaves_ = descend(depth_); }

  void report(Report& report) const override {
    report.ops = std::int64_t{1} << depth_;
    report.check("leaves", leaves_, report.ops);
    report.metrics["work_ns"] = (grain_ * report.ops).count();
  }

 private:
  std::int64_t descend(int depth) const {
    if (depth == 0) {
      work(grain_);
      return 1;
    }
    std::int64_t forked = 0;
    WaitGroup child(1);
    go([&] {
      forked = descend(depth - 1);
      child.done();
    });
    const std::int64_t own = descend(depth - 1);
    child.wait();
    return forked + own;
  }

  int depth_;
  Duration grain_;
  std::int64_t leaves_ = 0;
};

const Register<BinaryTree> registered(
    "tree", "Binary fork-join with a set amount of work in each leaf: scaling",
    {Parameter::integer("depth", 17, 0, 30, "levels", "The tree has 2^depth leaves"),
     Parameter::duration("grain", "10us", "0", "1s", "The work in a leaf")});

}  // namespace
}  // namespace gmplab::workload
