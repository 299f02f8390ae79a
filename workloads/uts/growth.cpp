#include "uts/growth.hpp"

// OpenSSL 3 deprecates the plain SHA-1 calls, but what replaces them allocates and takes locks.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <cmath>
#include <gmplab/errors.hpp>
#include <numbers>
#include <string>
#include <vector>

namespace gmplab::unbalanced {
namespace {

/// The mean number of children in a geometric tree.
double mean_at(double depth, Growth::Shape shape, double b, int d) {
  switch (shape) {
    case Growth::Shape::fixed:
      return depth < d ? b : 0;
    case Growth::Shape::linear:
      return b * (1 - depth / d);
    case Growth::Shape::cyclic:
      return depth > 5 * d ? 0 : std::pow(b, std::sin(2 * std::numbers::pi * depth / d));
    case Growth::Shape::exponential:
      return b * std::pow(depth, -std::log(b) / std::log(d));
  }
  return 0;
}

}  // namespace

Node::Node(std::span<const unsigned char> prefix, std::uint32_t number, int depth) : depth_(depth) {
  std::array<unsigned char, 4> big_endian{};
  for (std::size_t byte = 0; byte < 4; ++byte) big_endian[byte] = number >> (24 - 8 * byte);
  SHA_CTX hash;
  SHA1_Init(&hash);
  SHA1_Update(&hash, prefix.data(), prefix.size());
  SHA1_Update(&hash, big_endian.data(), big_endian.size());
  SHA1_Final(state_.data(), &hash);
}

double Node::draw() const {
  std::uint32_t bits = 0;
  for (std::size_t byte = 16; byte < 20; ++byte) bits = bits << 8U | state_[byte];
  return (bits & 0x7fffffffU) * 0x1p-31;
}

int Growth::children(const Node& node) const {
  const int depth = node.depth();
  if (type == Type::binomial && depth == 0) return static_cast<int>(b);
  const bool geometric = type == Type::geometric || (type == Type::hybrid && 2 * depth < d);
  if (!geometric) return node.draw() < q ? m : 0;

  const double mean = depth == 0 ? b : mean_at(depth, shape, b, d);
  if (mean <= 0) return 0;
  const double drawn = std::log(1 - node.draw()) / std::log(1 - 1 / (1 + mean));
  return static_cast<int>(std::min<double>(most_children, drawn));
}

Size count_alone(const Growth& growth, std::int64_t limit) {
  struct Open {
    Node node;
    int children_left;
  };
  std::vector<Open> path;
  Size size;
  for (Node node = Node::root(growth.seed);;) {
    const int children = growth.children(node);
    size += Size::of(node, children);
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

}  // namespace gmplab::unbalanced
