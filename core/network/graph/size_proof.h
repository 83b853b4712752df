// Proves that a model is the same computation at every batch size N, so that what batch_proof.h shows at two
// sizes holds at all. It follows N forward through the file's operators, and keeps these true for any N ≥ 1:
//
// - A tensor has a fixed rank. One axis at most has the size a × N, and the others are fixed.
// - Each number in a list of sizes is a × N + b.
// - A constant with a batch axis is the same for every sample, or else is a × the sample's number + b.
//
// Two readings of the file then give each a and b. Whatever has no rule here, such as min(N, 8), depends on
// the batch size in an unknown way, and must not reach an output.
#pragma once

#include "core/network/graph/transcript.h"

namespace ridgeline::graph {

// Neither is 1, at which the readers leave out steps that do nothing.
inline constexpr std::int64_t small_batch = 2;
inline constexpr std::int64_t large_batch = 3;

// From readings at those two sizes. `needs_batch_axis` is whether the outputs must keep that axis at a batch
// of 1 too. Throws InputError, which names the node where the dependence starts.
void prove_sizes_alike(const Transcript& small, const Transcript& large, bool needs_batch_axis);

} // namespace ridgeline::graph
