// Emits the copy of one operand's data for one tile into its packed panel.
#pragma once

#include "core/compiler/codegen/llvm/address.h"

namespace ridgeline::codegen {

// Panels are packed this many steps of k at a time, across a whole block, so that the source is read in long
// runs.
inline constexpr std::int64_t pack_chunk = 16;

// Copies `width` rows or columns, for `steps` of the k axis and all of its taps.
void emit_pack(Ir& ir, const schedule::Compute& compute, int read, const View& source, Value panel,
               std::int64_t width, const Int& steps);

} // namespace ridgeline::codegen
