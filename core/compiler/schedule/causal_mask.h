// Finds that a fusion group takes a softmax under a causal mask, so that each block of rows can stop at the
// last column that it sees. It looks at the formulas, so it serves any expression that spells this out.
#pragma once

#include "core/compiler/schedule/groups.h"

#include <optional>

namespace ridgeline::schedule {

// A row sees the columns up to `shift` past its own number.
struct CausalMask {
  std::size_t rows = 0; // Which of the shared axes.
  std::int64_t shift = 0;
  std::vector<int> columns; // For each stage of the group, that axis, or -1.
  // The hidden columns are multiplied by these reads, of these stages of the group. So they add nothing only
  // if the reads are finite.
  std::vector<std::pair<std::size_t, tensor::Access>> factors;
};

[[nodiscard]] std::optional<CausalMask> find_causal_mask(const std::vector<tensor::Tensor>& tensors,
                                                         const std::vector<FusedStage>& stages,
                                                         const FusionGroup& group);

} // namespace ridgeline::schedule
