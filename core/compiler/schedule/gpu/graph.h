// A program as the nests that a GPU runs, after one choice of what to inline and what to fuse.
#pragma once

#include "core/compiler/schedule/gpu/nest.h"
#include "core/compiler/schedule/gpu/prologues.h"
#include "core/compiler/schedule/groups.h"

namespace ridgeline::schedule::gpu {

struct Graph {
  // The arguments first. A name is an identifier, whose prefix keeps the user's name apart from every other.
  // An inlined temporary has no elements.
  std::vector<Buffer> buffers;
  std::vector<Nest> nests;
  std::vector<Membership> memberships; // For each nest. Those of one group are adjacent.
  std::vector<tensor::Size> sizes;     // If there are any, the last argument has their values.

  [[nodiscard]] double temporary_bytes() const;
};

// Each of `groups` becomes one kernel, whose blocks take at most `block_rows` of its rows at a time.
[[nodiscard]] Graph make_graph(const tensor::Program& program, const StageList& stages,
                               const std::vector<FusionGroup>& groups, std::int64_t block_rows,
                               const Gpu& gpu);

// The threads in a block of such a kernel, or 0 if the device has too little shared memory for one.
[[nodiscard]] std::int64_t group_threads(const Gpu& gpu);

} // namespace ridgeline::schedule::gpu
