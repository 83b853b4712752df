// Prints one function of a module as a kernel, in the writer's language.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

[[nodiscard]] Launch write_kernel(Writer& out, const ir::Module& module, const ir::Function& function);

} // namespace ridgeline::codegen::gpu
