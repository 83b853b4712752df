// Finds that a fusion group takes a softmax under a causal mask, so that each block of rows can stop at the
// last column that it sees. It looks at the formulas, so it serves any expression that spells this out.
#pragma once

#include "core/compiler/schedule/groups.h"

#include <optional>

namespace ridgeline::schedule {

// The longest vector of a GPU's kernel.
inline constexpr std::int64_t gpu_column_granule = 16;

// A row sees the columns up to `shift` past its own number.
struct CausalMask {
  std::size_t rows = 0; // Which of the shared axes.
  std::int64_t shift = 0;
  std::int64_t granule = 1; // A block of rows takes the columns in whole runs of so many.
  std::vector<int> columns; // For each stage of the group, that axis, or -1.
  // The hidden columns are multiplied by these reads, of these stages of the group. So they add nothing only
  // if the reads are finite.
  std::vector<std::pair<std::size_t, tensor::Access>> factors;

  // How many of so many columns each block of rows sees.
  [[nodiscard]] std::vector<std::int64_t> seen(std::int64_t blocks, std::int64_t block_rows,
                                               std::int64_t count) const;
  // The mean of those, as a share of the columns.
  [[nodiscard]] double seen_share(std::int64_t blocks, std::int64_t block_rows, std::int64_t count) const;
};

[[nodiscard]] std::optional<CausalMask> find_causal_mask(const std::vector<tensor::Tensor>& tensors,
                                                         const std::vector<FusedStage>& stages,
                                                         const FusionGroup& group);

// What a kernel that fuses blocks of so many rows leaves out of Program::flops.
[[nodiscard]] double hidden_flops(const tensor::Program& program, std::int64_t rows,
                                  std::int64_t granule = 1);

} // namespace ridgeline::schedule
