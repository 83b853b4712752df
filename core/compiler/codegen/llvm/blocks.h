// Emits the loops around the register tile: a thread's part, the batch, the cache blocks and their packing.
#pragma once

#include "core/compiler/codegen/llvm/address.h"

namespace ridgeline::codegen {

void emit_compute(Ir& ir, const schedule::CpuPlan& plan, const schedule::Compute& compute, const Int& part);
void emit_pack_once(Ir& ir, const schedule::CpuPlan& plan, const schedule::Compute& compute);

} // namespace ridgeline::codegen
