#pragma once

#include <cstdint>
#include <span>

namespace gmplab::workload::stencil {

using Cell = std::uint64_t;

/// One step on these cells. `left` and `right` are the cells just outside, as they were before it.
void sweep(std::span<Cell> cells, Cell left, Cell right);

}  // namespace gmplab::workload::stencil
