// Turns a program's stages into the nests of ir/gpu_nest.h, by sorting their axes into groups.
#pragma once

#include "core/compiler/ir/gpu.h"
#include "core/compiler/ir/nest.h"

namespace ridgeline::schedule::gpu {

using ir::Buffer;
using ir::gpu::Access;
using ir::gpu::all_groups;
using ir::gpu::fragment;
using ir::gpu::Group;
using ir::gpu::Guard;
using ir::gpu::Nest;
using ir::gpu::Panels;
using ir::gpu::SharedTile;
using ir::gpu::warp_threads;
using enum ir::gpu::Group;

struct Graph {
  // The arguments first. A name is an identifier, whose prefix keeps the user's name apart from every other.
  std::vector<Buffer> buffers;
  std::vector<Nest> nests;
};

[[nodiscard]] Graph make_graph(const tensor::Program& program);

// Fills in the groups, and what each operand uses.
void group_axes(Nest& nest);

} // namespace ridgeline::schedule::gpu
