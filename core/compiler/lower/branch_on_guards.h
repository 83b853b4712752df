// Once a guard has raised its flag, the rest of the call gives way to the fallback.
//
//   guard = is_unsafe(A)            guard = is_unsafe(A)
//   Strassen's stages        →      if guard < 1: Strassen's stages
//   the fallback's stages           if 0 < guard: the fallback's stages
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::lower {

void branch_on_guards(ir::Module& module);

} // namespace ridgeline::lower
