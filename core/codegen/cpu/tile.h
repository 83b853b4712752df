// Emits one register tile: the loops of its reduction, with every accumulator in a register, and then its
// stores.
#pragma once

#include "core/codegen/cpu/address.h"

namespace ridgeline::codegen {

// Memory that a tile fetches into L2 as it goes, for tiles still to come. All sizes are in elements.
struct Ahead {
  Value pointer = nullptr;
  std::int64_t step = 0; // For each step of k.
  std::int64_t rows = 1; // Streams, `pitch` apart.
  std::int64_t pitch = 0;
  std::int64_t turn = 0;  // From one tile's share to the next one's.
  std::int64_t turns = 0; // Shares, if there are fewer of them than tiles.
};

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
  std::optional<Ahead> ahead;
};

void emit_tile(Ir& ir, const schedule::Compute& compute, const Tile& tile, std::int64_t element_bytes);

} // namespace ridgeline::codegen
