// Machine code has several loops for each one that matters: narrower copies for edges and remainders, and
// versions for data that overlap or are not aligned. This picks those that do the work.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/decoder.h"
#include "core/compiler/codegen/llvm/machine_code/source_places.h"

namespace ridgeline::codegen {

struct FoundLoop {
  Code body;
  int depth = 0;
  SourcePlace place; // Of the branch that closes it.
};

// The busiest loop, which does the most arithmetic in the fewest instructions, and then the others that pass
// over memory. A loop is left out if a busier one comes from the same place in the source, or does the same
// kinds of operation on more elements.
[[nodiscard]] std::vector<FoundLoop> distinct_loops(std::vector<FoundLoop> loops);

} // namespace ridgeline::codegen
