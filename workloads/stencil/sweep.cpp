#include "stencil/sweep.hpp"

#include <utility>

namespace gmplab::workload::stencil {

void sweep(std::span<Cell> cells, Cell left, Cell right) {
  const auto update = [&](Cell& cell, Cell next) {
    cell = std::exchange(left, cell) + 3 * cell + 5 * next;
  };
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) update(cells[i], cells[i + 1]);
  update(cells.back(), right);
}

}  // namespace gmplab::workload::stencil
