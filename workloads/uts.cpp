// Unbalanced Tree Search (Olivier et al., 2006): count the nodes of a tree whose shape is drawn
// from SHA-1 as it is explored, so that no scheduler can know where the work lies.
//
// Every node is a G. No parent waits for its children: the last child to end reports upwards in
// its place. Otherwise a breadth-first scheduler would hold gigabytes of parked parents.

// OpenSSL 3 deprecates the plain SHA-1 calls, but what replaces them allocates and takes locks.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <gmplab/gmplab.hpp>
#include <gmplab/per_p.hpp>
#include <gmplab/workload.hpp>
#include <numbers>
#include <optional>
#include <vector>

namespace gmplab::workload {
namespace {

using namespace std::chrono_literals;

/// What one hash and one draw are assumed to cost on a simulated machine.
constexpr Duration node_cost = 100ns;
constexpr int most_children = 100;

struct Size {
  Size& operator+=(const Size& other) {
    nodes += other.nodes;
    leaves += other.leaves;
    depth = std::max(depth, other.depth);
    return *this;
  }

  std::int64_t nodes = 0;
  std::int64_t leaves = 0;
  int depth = 0;
};

class Node {
 public:
  static Node root(std::uint32_t seed) { return {std::array<unsigned char, 16>{}, seed, 0}; }
  Node child(std::uint32_t index) const { return {state_, index, depth_ + 1}; }

  int depth() const { return depth_; }
  Size size(int children) const { return {1, children == 0 ? 1 : 0, depth_}; }
  /// In [0, 1).
  double draw() const {
    std::uint32_t bits = 0;
    for (std::size_t byte = 16; byte < 20; ++byte) bits = bits << 8U | state_[byte];
    return (bits & 0x7fffffffU) * 0x1p-31;
  }

 private:
  template <class Prefix>
  Node(const Prefix& prefix, std::uint32_t number, int depth) : depth_(depth) {
    std::array<unsigned char, 4> big_endian{};
    for (std::size_t byte = 0; byte < 4; ++byte) big_endian[byte] = number >> (24 - 8 * byte);
    SHA_CTX hash;
    SHA1_Init(&hash);
    SHA1_Update(&hash, prefix.data(), prefix.size());
    SHA1_Update(&hash, big_endian.data(), big_endian.size());
    SHA1_Final(state_.data(), &hash);
  }

  std::array<unsigned char, SHA_DIGEST_LENGTH> state_;
  int depth_;
};

/// The rule that gives each node its number of children. The letters are the paper's.
struct Growth {
  /// Both are in the order of their parameter's choices.
  enum class Type { binomial, geometric, hybrid };
  enum class Shape { fixed, linear, cyclic, exponential };

  int children(const Node& node) const {
    const int depth = node.depth();
    if (type == Type::binomial && depth == 0) return static_cast<int>(b);
    const bool geometric = type == Type::geometric || (type == Type::hybrid && 2 * depth < d);
    if (!geometric) return node.draw() < q ? m : 0;

    const double mean = depth == 0 ? b : mean_at(depth);
    if (mean <= 0) return 0;
    const double drawn = std::log(1 - node.draw()) / std::log(1 - 1 / (1 + mean));
    return static_cast<int>(std::min<double>(most_children, drawn));
  }

  double mean_at(double depth) const {
    switch (shape) {
      case Shape::fixed:
        return depth < d ? b : 0;
      case Shape::linear:
        return b * (1 - depth / d);
      case Shape::cyclic:
        return depth > 5 * d ? 0 : std::pow(b, std::sin(2 * std::numbers::pi * depth / d));
      case Shape::exponential:
        return b * std::pow(depth, -std::log(b) / std::log(d));
    }
    return 0;
  }

  Type type;
  Shape shape = Shape::fixed;
  double b = 0;
  int d = 0;
  double q = 0;
  int m = 0;
  std::uint32_t seed = 0;
};

struct NamedTree {
  std::string_view name;
  Growth growth;
  /// Where there is none, the answer is checked against a search without Gs.
  std::optional<Size> published = {};
};

using enum Growth::Type;
using enum Growth::Shape;
constexpr std::array<NamedTree, 5> named_trees{{
    {"T1",
     {.type = geometric, .shape = fixed, .b = 4, .d = 10, .seed = 19},
     Size{4'130'071, 3'305'118, 10}},
    {"T2", {.type = geometric, .shape = cyclic, .b = 6, .d = 16, .seed = 502}},
    {"T3",
     {.type = binomial, .b = 2000, .q = 0.124875, .m = 8, .seed = 42},
     Size{4'112'897, 3'599'034, 1'572}},
    {"T4", {.type = hybrid, .shape = linear, .b = 6, .d = 16, .q = 0.234375, .m = 4, .seed = 1}},
    {"T5", {.type = geometric, .shape = linear, .b = 4, .d = 20, .seed = 34}},
}};

const std::vector<std::string> type_names{"binomial", "geometric", "hybrid"};
const std::vector<std::string> shape_names{"fixed", "linear", "cyclic", "exponential"};

template <class Enum>
Enum chosen(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

NamedTree choose_tree(const Setup& setup) {
  const Settings& settings = setup.settings;
  const std::string& name = settings.text("tree");
  for (const NamedTree& tree : named_trees) {
    if (tree.name != name) continue;
    for (const char* key : {"shape", "b", "d", "q", "m", "seed"}) {
      if (!setup.changed.contains(key)) continue;
      throw BadInput("tree " + name + " has its own workload." + key +
                     "; to set it, make workload.tree binomial, geometric or hybrid");
    }
    return tree;
  }
  return {.name = {},
          .growth = {chosen<Growth::Type>(type_names, name),
                     chosen<Growth::Shape>(shape_names, settings.text("shape")), settings.real("b"),
                     settings.count("d"), settings.real("q"), settings.count("m"),
                     static_cast<std::uint32_t>(settings.integer("seed"))}};
}

/// Searches depth first, without Gs. Many parameters give a tree that never ends.
Size count_alone(const Growth& growth, std::int64_t limit) {
  struct Open {
    Node node;
    int children_left;
  };
  std::vector<Open> path;
  Size size;
  for (Node node = Node::root(growth.seed);;) {
    const int children = growth.children(node);
    size += node.size(children);
    if (size.nodes > limit) {
      throw BadInput("the tree has more than " + std::to_string(limit) +
                     " nodes, and may never end; make it smaller or raise workload.max_nodes");
    }
    if (children > 0) path.push_back({node, children});
    if (path.empty()) return size;
    node = path.back().node.child(--path.back().children_left);
    if (path.back().children_left == 0) path.pop_back();
  }
}

class Uts : public Workload {
 public:
  explicit Uts(const Setup& setup)
      : tree_(choose_tree(setup)),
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
    sizes_.local() += node.size(children);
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

  NamedTree tree_;
  std::int64_t limit_;
  Size expected_;
  PerP<Size> sizes_;
  WaitGroup searching_{1};
};

const Register<Uts> registered(
    "uts", "Unbalanced Tree Search: fork-join whose imbalance cannot be foreseen",
    {Parameter::choice("tree", {"T1", "T2", "T3", "T4", "T5", "binomial", "geometric", "hybrid"},
                       "A standard tree, or the type of one that the other parameters give"),
     Parameter::choice("shape", shape_names, "How a geometric tree's branching varies with depth"),
     Parameter::real("b", 4, 1, 1'000'000, "children", "The branching factor at the root"),
     Parameter::integer("d", 6, 2, 100'000, "levels", "The depth that scales a geometric shape"),
     Parameter::real("q", 0.234375, 0, 1, "share", "The chance that a binomial node has children"),
     Parameter::integer("m", 4, 1, most_children, "children", "How many it then has"),
     Parameter::integer("seed", 0, 0, 0xffffffff, "",
                        "The root's seed; the run's seed plays no part"),
     Parameter::integer("max_nodes", 10'000'000, 1, 1'000'000'000'000, "nodes",
                        "A larger tree is refused")});

}  // namespace
}  // namespace gmplab::workload
