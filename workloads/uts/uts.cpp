// Unbalanced Tree Search (Olivier et al., 2006): count the nodes of a tree whose shape is drawn
// from SHA-1 as it is explored, so that no scheduler can know where the work lies.
//
// Every node is a G. No parent waits for its children: the last child to end reports upwards in
// its place. Otherwise a breadth-first scheduler would hold gigabytes of parked parents.

#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <utility>

#include "uts/trees.hpp"

namespace gmplab::workload {
namespace {

using namespace std::chrono_literals;
using unbalanced::Node;
using unbalanced::Size;
using unbalanced::Tree;

/// What one hash and one draw are assumed to cost on a simulated machine.
constexpr Duration node_cost = 100ns;

class Uts : public Workload {
 public:
  explicit Uts(const Setup& setup)
      : tree_(Tree::choose(setup)),
        limit_(setup.settings.integer("max_nodes")),
        sizes_(setup.procs) {}

  void prepare() override {
    const bool known = tree_.published && tree_.published->nodes <= limit_;
    expected_ = known ? *tree_.published : count_alone(tree_.growth, limit_);
  }

  void run() override {
    visit(Node::root(tree_.growth.seed), nullptr);
    searching_.wait();
  }

  void report(Report& report) const override {
    const Size found = sizes_.sum();
    report.ops = found.nodes;
    report.check("nodes", found.nodes, expected_.nodes);
    report.check("leaves", found.leaves, expected_.leaves);
    report.check("depth", found.depth, expected_.depth);
  }

 private:
  /// A parent's place in the tree. Its children own it together.
  struct Family {
    Family* above;
    Atomic<int> unfinished;
  };

  void visit(const Node& node, Family* family) {
    charge(node_cost);
    const int children = tree_.growth.children(node);
    sizes_.local() += Size::of(node, children);
    if (children == 0) return leave(family);
    auto* own = new Family{family, children};
    for (int index = 0; index < children; ++index) {
      go([=, this] { visit(node.child(index), own); });
    }
  }

  void leave(Family* family) {
    while (family != nullptr) {
      if (family->unfinished.fetch_sub(1) > 1) return;
      delete std::exchange(family, family->above);
    }
    searching_.done();
  }

  Tree tree_;
  std::int64_t limit_;
  Size expected_;
  PerP<Size> sizes_;
  WaitGroup searching_{1};
};

const Register<Uts> registered(
    "uts", "Unbalanced Tree Search: fork-join whose imbalance cannot be foreseen",
    Tree::parameters());

}  // namespace
}  // namespace gmplab::workload
