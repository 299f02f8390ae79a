#include "uts/node.hpp"

// OpenSSL 3 deprecates the plain SHA-1 calls, but what replaces them allocates and takes locks.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace gmplab::unbalanced {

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

}  // namespace gmplab::unbalanced
