// Gives each buffer its place. What a call needs from the kernel's creation is kept. Buffers that never hold
// anything at the same time share bytes, and an elementwise stage writes over an input that it is the last to
// read.
//
//   scratch Score: f32[4096]          scratch Score: f32[4096] at 0
//   scratch Top: f32[64]       →      scratch Top: f32[64] at 16384
//   scratch Power: f32[4096]          scratch Power: f32[4096] at 0
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::lower {

void allocate(ir::Module& module);

} // namespace ridgeline::lower
