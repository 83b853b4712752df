// Emits one register tile: the loops of its reduction, with every accumulator in a register, and then its
// stores.
#pragma once

#include "core/compiler/codegen/llvm/block_list.h"
#include "core/compiler/codegen/llvm/fetch.h"

namespace ridgeline::codegen {

struct Tile {
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  Point corner;
  Int steps; // Along the k axis, in this block.
  Int first; // Whether this is the first block of the reduction, and the last.
  Int last;
  std::vector<View> reads;
  std::vector<std::pair<int, View>>
      fills; // Reads whose values it also stores, and the panels that they go to.
  View output;
  View partials;
  std::vector<Fetch> fetches;
  const BlockList* blocks = nullptr; // In a sparse nest.
};

void emit_tile(Ir& ir, const schedule::Compute& compute, const Tile& tile, std::int64_t element_bytes);

} // namespace ridgeline::codegen
