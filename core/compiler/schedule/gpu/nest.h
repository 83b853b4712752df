// The nests of ir/gpu_nest.h as the scheduler sees them: how their axes are sorted into groups, and which of
// them share a kernel.
#pragma once

#include "core/compiler/ir/gpu.h"
#include "core/compiler/ir/nest.h"

#include <map>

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

// Under a causal mask, a row sees the columns up to `shift` past its own number, and a turn stops there.
struct HiddenColumns {
  std::size_t rows = 0; // Which of the shared axes.
  std::int64_t shift = 0;
  std::vector<int> flags; // Buffers. If a guard has raised one, no column is skipped.
};

// A fusion group that runs as one kernel. A block takes some rows through each of its nests in turn, so a
// nest's shared axes have the extents in `sides`.
struct BlockGroup {
  std::vector<std::int64_t> extents; // Of the shared axes.
  std::vector<std::int64_t> sides;
  std::int64_t threads = 1; // Every nest's tiling has exactly so many.
  std::int64_t blocks = 1;
  // The buffers that hold only a block's rows, each with the distance between two blocks' slices. That is 0
  // in shared memory.
  std::map<int, std::int64_t> slices;
  std::int64_t shared_bytes = 0; // Of those.
  HiddenColumns hidden;

  // The sets of rows, which the blocks share out.
  [[nodiscard]] std::int64_t turns() const;
};

struct Membership {
  std::shared_ptr<const BlockGroup> group; // Null for a nest with a kernel of its own.
  std::vector<int> axes;                   // The nest's shared ones.
  int masked_axis = -1;                    // The one that runs along the hidden columns, if any,
  double seen_share = 1;                   // and how much of it a turn takes on average.
};

[[nodiscard]] double points_in_a_call(const Nest& nest, const Membership& membership);

// Fills in the groups, and what each operand uses.
void group_axes(Nest& nest);

} // namespace ridgeline::schedule::gpu
