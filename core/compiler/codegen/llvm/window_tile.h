// Emits one register tile of a windowed nest, with no loops. Neighbouring rows of the tile read
// mostly the same elements, so each is loaded once. Only the terms that some tile could find in the padding
// are skipped or masked.
#pragma once

#include "core/compiler/codegen/llvm/tile.h"

namespace ridgeline::codegen {

void emit_window_tile(Ir& ir, const Tile& tile);

} // namespace ridgeline::codegen
