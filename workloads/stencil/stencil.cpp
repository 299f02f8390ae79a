// A three-point stencil on a ring, cut into tiles with a G each. At every step a G swaps edge cells
// with its neighbours and then sweeps its whole tile, so it is fast only where that tile is cached,
// or at least on the node that holds its memory.

#include <algorithm>
#include <gmplab/gmplab.hpp>
#include <gmplab/region.hpp>
#include <gmplab/workload.hpp>
#include <span>
#include <utility>
#include <vector>

#include "stencil/sweep.hpp"

namespace gmplab::workload {
namespace {

using namespace std::chrono_literals;
using stencil::Cell;
using stencil::sweep;

constexpr std::size_t most_bytes = std::size_t{8} << 30U;
/// What the arithmetic on one cache line of cells is assumed to cost on a simulated machine, whose
/// own estimate would not know that the compiler vectorises it.
constexpr Duration line_cost = 4ns;

void fill(std::span<Cell> cells, Cell first) {
  for (Cell& cell : cells) cell = Random(first++).next();
}

/// Weighted by position: a plain sum would not depend on which cell is where.
std::uint32_t checksum(std::span<const Cell> cells, Cell first) {
  std::uint32_t sum = 0;
  for (const Cell cell : cells) sum += (cell >> 32U) * ++first;
  return sum;
}

class Stencil : public Workload {
 public:
  explicit Stencil(const Setup& setup)
      : cells_(setup.settings.size("tile") / sizeof(Cell)),
        warmup_(setup.settings.count("warmup")),
        steps_(setup.settings.count("steps")),
        in_blocks_(setup.settings.text("homes") == "blocks"),
        count_(setup.settings.count("tiles")) {
    if (count_ * cells_ * sizeof(Cell) > most_bytes) {
      throw BadInput("workload.tiles times workload.tile is over the limit of " +
                     to_string(Bytes{most_bytes}) + "; lower one of them");
    }
  }

  void prepare() override { tiles_.resize(count_); }

  void run() override {
    WaitGroup warming(count_);
    WaitGroup running(count_);
    for (int index = 0; index < count_; ++index) {
      const int node = in_blocks_ ? index * nodes() / count_ : none;
      go({.node = node}, [&, index, node] {
        own_tile(index, node, warming);
        running.done();
      });
    }
    running.wait();
  }

  void report(Report& report) const override {
    std::uint32_t sum = 0;
    Time start = never;
    Time end;
    for (const Tile& tile : tiles_) {
      sum += tile.checksum;
      start = std::min(start, tile.start);
      end = std::max(end, tile.end);
    }
    report.ops = std::int64_t{count_} * (warmup_ + steps_);
    report.check("checksum", sum, checksum_alone());
    report.metrics["step_ns"] = static_cast<double>((end - start).count()) / steps_;
  }

 private:
  struct Tile {
    // A neighbour is never more than one step ahead, so a send never waits.
    Chan<Cell> from_left{2};
    Chan<Cell> from_right{2};
    Time start;
    Time end;
    std::uint32_t checksum = 0;
  };

  void own_tile(int index, int node, WaitGroup& warming) {
    const Region region(cells_ * sizeof(Cell), node);
    touch(region);
    fill(region.as<Cell>(), index * cells_);
    // Threads are still starting, which is not the cost of a step.
    take_steps(warmup_, index, region);
    warming.done();
    warming.wait();

    Tile& tile = tiles_[index];
    tile.start = Clock::now();
    take_steps(steps_, index, region);
    tile.end = Clock::now();
    tile.checksum = checksum(region.as<Cell>(), index * cells_);
  }

  void take_steps(int steps, int index, const Region& region) const {
    const std::span<Cell> cells = region.as<Cell>();
    for (int step = 0; step < steps; ++step) {
      tiles_[(index + count_ - 1) % count_].from_right.send(cells.front());
      tiles_[(index + 1) % count_].from_left.send(cells.back());
      const Cell left = tiles_[index].from_left.recv().value_or(0);
      const Cell right = tiles_[index].from_right.recv().value_or(0);
      touch(region);
      charge(line_cost * (region.size() / platform::cache_line),
             [&] { sweep(cells, left, right); });
    }
  }

  std::uint32_t checksum_alone() const {
    std::vector<Cell> ring(count_ * cells_);
    fill(ring, 0);
    for (int step = 0; step < warmup_ + steps_; ++step) sweep(ring, ring.back(), ring.front());
    return checksum(ring, 0);
  }

  std::size_t cells_;
  int warmup_;
  int steps_;
  bool in_blocks_;
  int count_;
  std::vector<Tile> tiles_;
};

const Register<Stencil> registered(
    "stencil", "Gs that sweep their own memory at every step: cache and NUMA locality",
    {Parameter::integer("tiles", 256, 1, 32'768, "Gs", "How many pieces the ring is cut into"),
     Parameter::size("tile", "128KiB", "64B", "1GiB", "The memory of each"),
     Parameter::integer("steps", 100, 1, 1'000'000'000, "steps", "How many steps are timed"),
     Parameter::integer("warmup", 20, 0, 1'000'000'000, "steps", "How many come before those"),
     Parameter::choice("homes", {"first-touch", "blocks"},
                       "Whether a tile's node is where its G first runs, or is given: an equal run "
                       "of tiles for each node")});

}  // namespace
}  // namespace gmplab::workload
