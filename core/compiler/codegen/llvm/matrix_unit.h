// Sums of dot products on AMX. A register tile keeps its shape and its panels: the unit takes it in squares
// of as many rows, columns and steps as a vector has lanes, and hands the sums to the vector registers, which
// add the last few steps and finish as usual.
#pragma once

#include "core/compiler/codegen/llvm/tile.h"

namespace ridgeline::codegen {

// Whether the unit is offered and suits the tile. One of few rows stays with vectors, so a search tries both.
[[nodiscard]] bool suits_matrix_unit(Ir& ir, const Tile& tile);
// The tile's sums, row by row, over so many squares along the k axis.
[[nodiscard]] Values emit_matrix_sums(Ir& ir, const Tile& tile, const Int& squares);
// At the end of a stage. It does nothing unless the stage used the unit.
void release_matrix_unit(Ir& ir);

} // namespace ridgeline::codegen
