// The text of a GPU's leaves, for print.cpp.
#pragma once

#include "core/compiler/ir/ir.h"
#include "core/compiler/ir/pseudo_code.h"

namespace ridgeline::ir::gpu {

void print_leaf(PseudoCode& out, const Module& module, const Leaf& leaf);

// The arguments of Python's `range`: "64", or "block, 64, 8" for a loop with a stride.
[[nodiscard]] std::string range_text(const Loop& loop);

} // namespace ridgeline::ir::gpu
