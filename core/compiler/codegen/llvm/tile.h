// Emits one register tile: the loops of its reduction, with every accumulator in a register, and then its
// stores.
#pragma once

#include "core/compiler/codegen/llvm/fetch.h"
#include "core/compiler/codegen/llvm/grid.h"

namespace ridgeline::codegen {

// A tile of the loop IR, with the values of its indices.
struct Tile {
  Tile(Scope& scope, const ir::Tile& tile);

  // A guard's index at the tile's corner, less its own offset.
  [[nodiscard]] ir::Index start_of(const ir::Guard& guard) const;

  const ir::Tile& plan;
  const ir::Nest& nest;
  GridShape shape;
  std::int64_t line;        // Elements in a cache line.
  std::size_t interleaved;  // Functions that there are registers to evaluate at once.
  std::vector<Int> extents; // Of each reduced axis, in this block.
  Int first;                // Whether this is the first block of the reduction, and the last.
  Int last;
  std::vector<View> reads;
  std::vector<View> fills;
  View output;
  View partials;
  std::vector<Fetch> fetches;
  std::map<const ir::Guard*, Int> guard_starts;
  // In a sparse nest: how many blocks the row has, and where their first columns are listed.
  Int blocks;
  Value block_columns = nullptr;
};

void emit_tile(Ir& ir, const Tile& tile);

} // namespace ridgeline::codegen
