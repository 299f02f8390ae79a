#include "uts/trees.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace gmplab::unbalanced {
namespace {

using enum Growth::Type;
using enum Growth::Shape;
constexpr std::array<Tree, 5> named_trees{{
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

std::vector<std::string> type_names() { return {"binomial", "geometric", "hybrid"}; }
std::vector<std::string> shape_names() { return {"fixed", "linear", "cyclic", "exponential"}; }

template <class Enum>
Enum chosen(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

std::vector<Parameter> Tree::parameters() {
  return {
      Parameter::choice("tree", {"T1", "T2", "T3", "T4", "T5", "binomial", "geometric", "hybrid"},
                        "A standard tree, or the type of one that the other parameters give"),
      Parameter::choice("shape", shape_names(),
                        "How a geometric tree's branching varies with depth"),
      Parameter::real("b", 4, 1, 1'000'000, "children", "The branching factor at the root"),
      Parameter::integer("d", 6, 2, 100'000, "levels", "The depth that scales a geometric shape"),
      Parameter::real("q", 0.234375, 0, 1, "share", "The chance that a binomial node has children"),
      Parameter::integer("m", 4, 1, most_children, "children", "How many it then has"),
      Parameter::integer("seed", 0, 0, 0xffffffff, "",
                         "The root's seed; the run's seed plays no part"),
      Parameter::integer("max_nodes", 10'000'000, 1, 1'000'000'000'000, "nodes",
                         "A larger tree is refused")};
}

Tree Tree::choose(const workload::Setup& setup) {
  const Settings& settings = setup.settings;
  const std::string& name = settings.text("tree");
  for (const Tree& tree : named_trees) {
    if (tree.name != name) continue;
    for (const char* key : {"shape", "b", "d", "q", "m", "seed"}) {
      if (!setup.changed.contains(key)) continue;
      throw BadInput("tree " + name + " has its own workload." + key +
                     "; to set it, make workload.tree binomial, geometric or hybrid");
    }
    return tree;
  }
  return {.name = {},
          .growth = {chosen<Growth::Type>(type_names(), name),
                     chosen<Growth::Shape>(shape_names(), settings.text("shape")),
                     settings.real("b"), settings.count("d"), settings.real("q"),
                     settings.count("m"), static_cast<std::uint32_t>(settings.integer("seed"))}};
}

}  // namespace gmplab::unbalanced
