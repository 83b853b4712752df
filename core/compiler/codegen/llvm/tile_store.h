// Emits what becomes of a tile's sums: they join those of earlier blocks, and wait for the next block or go
// through the fused stages to the output.
#pragma once

#include "core/compiler/codegen/llvm/grid.h"
#include "core/compiler/codegen/llvm/tile.h"

namespace ridgeline::codegen {

// The lanes of `sums`, which are in row-major order, run along the columns.
void emit_tile_store(Ir& ir, const Tile& tile, const GridShape& shape, Values sums);

} // namespace ridgeline::codegen
