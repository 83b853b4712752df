// The body of a CUDA kernel whose warps multiply 16×16 squares of 16-bit operands on tensor cores, and sum in
// f32.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

void write_tensor_core_body(Frame& frame);

} // namespace ridgeline::codegen::gpu
