// Emits the copy of one line of a tensor into a padded or rearranged buffer.
#pragma once

#include "core/compiler/codegen/llvm/scope.h"

namespace ridgeline::codegen {

void emit_copy(Ir& ir, Scope& scope, const ir::CopyLine& line);

} // namespace ridgeline::codegen
