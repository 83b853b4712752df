// Emits a step that copies a tensor into a padded or rearranged buffer.
#pragma once

#include "core/compiler/codegen/llvm/address.h"

namespace ridgeline::codegen {

void emit_copy(Ir& ir, const schedule::CpuPlan& plan, const schedule::Copy& copy, const Int& part,
               std::int64_t parts);

} // namespace ridgeline::codegen
