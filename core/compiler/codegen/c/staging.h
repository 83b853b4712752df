// The main loop of a kernel whose block copies its operands into shared memory, one stretch of the reduction
// at a time.
#pragma once

#include "core/compiler/codegen/c/frame.h"

namespace ridgeline::codegen::gpu {

struct StagedTile : schedule::gpu::SharedTile {
  Array array;

  // Of an element, by its row or column in the block and its term in the stretch.
  [[nodiscard]] Sum offset(const Sum& buffer, const Sum& across, const Sum& term) const;
};

// Declares the shared arrays.
[[nodiscard]] std::vector<StagedTile> declare_tiles(Frame& frame);

// `use` writes the arithmetic on one stretch. It gets the buffer that holds it, and its first term's place in
// the block's piece. Terms past the reduction's end are zero.
void staged_loop(const Frame& frame, const std::vector<StagedTile>& tiles,
                 const std::function<void(const Sum& buffer, const Sum& first)>& use);

} // namespace ridgeline::codegen::gpu
