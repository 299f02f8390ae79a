// Plain code that stays in the first-level cache. Each reading has another mix of blocks, accesses,
// wrong guesses and allocations, which is how `gmplab calibrate` tells their costs apart.

#include <bit>
#include <gmplab/random.hpp>
#include <limits>
#include <memory>

#include "probes.hpp"

namespace gmplab::calibration {
namespace {

/// A machine with eight registers and four instructions, each of which is one byte.
class Interpreter {
 public:
  [[gnu::noinline]] void run(const std::vector<std::uint8_t>& program) {
    for (const std::uint8_t instruction : program) step(instruction);
  }

 private:
  void step(std::uint8_t instruction) {
    std::uint64_t& target = registers_[instruction >> 2U & 7U];
    const std::uint64_t source = registers_[instruction >> 5U];
    if ((instruction & 1U) != 0) {
      (instruction & 2U) != 0 ? add(target, source) : rotate(target);
    } else {
      (instruction & 2U) != 0 ? flip(target, source) : copy(target, source);
    }
  }
  // They are calls, or the compiler would replace the branches with selections.
  [[gnu::noinline]] static void add(std::uint64_t& to, std::uint64_t from) { to += from; }
  [[gnu::noinline]] static void rotate(std::uint64_t& to) { to = std::rotl(to, 1); }
  [[gnu::noinline]] static void flip(std::uint64_t& to, std::uint64_t from) { to ^= from; }
  [[gnu::noinline]] static void copy(std::uint64_t& to, std::uint64_t from) { to = from; }

  std::array<std::uint64_t, 8> registers_{};
};

/// The time of one instruction of a program that repeats after `period` random ones.
double interpret(int period) {
  constexpr int length = 200'000;
  Random random(1);
  std::vector<std::uint8_t> program(length);
  for (int i = 0; i < length; ++i) program[i] = i < period ? random.next() : program[i - period];
  Interpreter interpreter;
  return typical_of(3, [&] { return time_of([&] { interpreter.run(program); }); }) / length;
}

/// Many loads and stores with few branches between them.
double move_to_front() {
  struct Link {
    Link* before;
    Link* after;
  };
  std::vector<Link> ring(100);
  for (std::size_t i = 0; i < ring.size(); ++i) {
    ring[i] = {&ring[(i + ring.size() - 1) % ring.size()], &ring[(i + 1) % ring.size()]};
  }
  Link& front = ring.front();
  std::size_t next = 0;
  return time_each(2'000, [&] {
    Link& link = ring[1 + (next += 37) % 64];
    link.before->after = link.after;
    link.after->before = link.before;
    link = {&front, front.after};
    front.after = front.after->before = &link;
  });
}

double allocate() {
  std::array<std::unique_ptr<std::array<int, 10>>, 4> objects;
  const auto replace_all = [&] {
    for (auto& object : objects) object = std::make_unique<std::array<int, 10>>();
    asm volatile("" : : "r"(objects.data()) : "memory");
  };
  return time_each(500, replace_all) / objects.size();
}

}  // namespace

void probe_code(Readings& times) {
  times["predictable"] = interpret(7);
  times["unpredictable"] = interpret(std::numeric_limits<int>::max());
  times["links"] = move_to_front();
  times["new"] = allocate();
}

}  // namespace gmplab::calibration
