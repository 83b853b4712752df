// Emits the copy of one operand's data for one tile into its packed panel.
#pragma once

#include "core/compiler/codegen/llvm/scope.h"

namespace ridgeline::codegen {

void emit_pack(Ir& ir, Scope& scope, const ir::Pack& pack);

} // namespace ridgeline::codegen
