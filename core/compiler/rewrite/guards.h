// Stages that test a kernel's inputs as it runs, and raise a tensor::Flag. Strassen and Winograd add up
// elements that the plain formula keeps apart, so their guards send inputs of uneven size, NaNs and
// infinities to that formula. See docs/accuracy.md. Each function appends its stages, and the temporaries
// that they write.
#pragma once

#include "core/compiler/tensor/program.h"

#include <array>

namespace ridgeline::schedule {

struct Guards {
  std::vector<tensor::Stage>& stages;
  std::vector<tensor::Tensor>& tensors;

  // That the elements read are finite, and far from overflowing a product.
  void require_moderate(const std::vector<tensor::Axis>& axes, const tensor::Access& read) const;

  // That the norms of a read's lines are alike along the axis `piece`. A line is what stays when the axes
  // `kept`, which include that one, are fixed.
  void require_alike(const std::vector<tensor::Axis>& axes, const tensor::Access& read,
                     const std::vector<std::size_t>& kept, std::size_t piece) const;

  // That no 3×3 window of an image is much weaker than its tile. `image` has been padded to whole tiles, and
  // its dimensions are `outer` others, the rows, the columns and then the channels. `size` is that of the
  // output.
  void require_even_tiles(int image, std::size_t outer, std::int64_t tile,
                          std::array<std::int64_t, 2> size) const;
};

// With a last stage that raises Flag::bad_index, if the program reads any index from a tensor.
[[nodiscard]] tensor::Program with_index_check(tensor::Program program);

} // namespace ridgeline::schedule
