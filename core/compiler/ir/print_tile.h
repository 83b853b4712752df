// The text of the leaves in tile.h.
#pragma once

#include "core/compiler/ir/ir.h"
#include "core/compiler/ir/pseudo_code.h"

namespace ridgeline::ir {

void print_tile(PseudoCode& out, const Module& module, const Tile& tile);
void print_pack(PseudoCode& out, const Module& module, const Pack& pack);
void print_copy(PseudoCode& out, const Module& module, const Copy& copy);
// What a nest computes, without its loops.
void print_formula(PseudoCode& out, const Module& module, const Nest& nest);

} // namespace ridgeline::ir
