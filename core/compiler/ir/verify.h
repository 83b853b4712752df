// Checks what every pass must keep true.
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::ir {

// Throws InternalError unless each variable is used only where it is defined, each buffer is written before
// it is read, and no function has two parallel loops.
void verify(const Module& module);

} // namespace ridgeline::ir
