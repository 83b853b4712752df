// Fusion groups: runs of stages that can take turns on one block of rows, so that what passes between them
// stays in a cache. A row is one point of the output axes that all the stages share, such as one query of
// attention. Each stage is then computed inside the last one's loop, as with Halide's `compute_at`.
#pragma once

#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/rewrite/fuse.h"

#include <map>

namespace ridgeline::schedule {

struct FusionGroup {
  std::vector<std::size_t> stages;    // Their positions, in order.
  std::vector<std::vector<int>> axes; // For each of them, the shared axes, outermost first.
  // The temporaries that no other stage reads, each with its dimension for each shared axis.
  std::map<int, std::vector<int>> locals;
  std::vector<std::int64_t> extents; // Of the shared axes.

  // What a block of at most so many rows takes of each shared axis. The inner ones are filled first.
  [[nodiscard]] std::vector<std::int64_t> block(std::int64_t rows) const;
};

// `program` has the tensors of these stages.
[[nodiscard]] std::vector<FusionGroup> find_groups(const tensor::Program& program,
                                                   const std::vector<FusedStage>& stages);

inline constexpr const char* fuse_knob = "fuse";

// The values of the knobs `fuse` and `layout`.
struct Fusion {
  std::int64_t rows = 0;   // The most in a block; 0 leaves each stage on its own.
  bool rows_inner = false; // In a group's temporaries, so that a vector's lanes are different rows.
};

// Those worth trying, which all give different loops. One at least.
[[nodiscard]] std::vector<Fusion> fusion_choices(const Algorithm& algorithm, const Target& target);

} // namespace ridgeline::schedule
