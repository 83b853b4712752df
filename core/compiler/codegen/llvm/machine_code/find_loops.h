// Finds a function's innermost loops from its branches.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/decoder.h"

namespace ridgeline::codegen {

struct InnermostLoop {
  Code body;     // In the order that it runs. Where it branches, this is its longest path with no cold call.
  int depth = 0; // The loops around it in its function.
};

// Each loop that holds no other.
[[nodiscard]] std::vector<InnermostLoop> innermost_loops(const Code& code);

} // namespace ridgeline::codegen
