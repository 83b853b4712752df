// In NCHW, each step of the sum over channels reads another plane, and so another cache line and often
// another page. Here a block of channels lies together. The copy holds the padding too, so that only one is
// made.
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Stage;

// Each element of the copy must be used this often to repay it.
constexpr double min_blocked_uses = 64;

bool has_window(const Stage& stage, const Access& read) {
  return std::ranges::any_of(read.indices, [&](const tensor::Index& index) {
    const std::vector<std::size_t> axes = axes_of(index);
    return axes.size() > 1 &&
           std::ranges::any_of(axes, [&](std::size_t axis) { return stage.axes[axis].reduced; });
  });
}

// `image` is one of the stage's reads, and `channels` the dimension that has nothing but a reduced axis.
std::vector<Stage> block_channels(Stage stage, std::size_t image, std::size_t channels, std::int64_t block,
                                  std::vector<tensor::Tensor>& tensors) {
  const Access read = stage.reads[image];
  const std::size_t axis = axes_of(read.indices[channels]).front();
  const std::size_t rank = read.indices.size();
  Stage copy;
  Access source{.tensor = read.tensor};
  std::vector<std::size_t> dimensions;
  for (std::size_t dim = 0; dim < rank; ++dim) {
    const tensor::Range range = range_of(read.indices[dim], stage.axes);
    copy.axes.push_back(
        {"d" + std::to_string(dim), (range.high - range.low + 1) / (dim == channels ? block : 1)});
    source.indices.push_back(tensor::plain_index(dim, rank + 1));
    source.indices.back().affine.offset = range.low;
    stage.reads[image].indices[dim].affine.offset -= range.low;
    dimensions.push_back(dim);
  }
  copy.axes.push_back({"block", block});
  dimensions.push_back(rank);
  source.indices[channels].affine.factors[channels] = block;
  source.indices[channels].affine.factors[rank] = 1;
  if (copy.points() * min_blocked_uses > stage.points()) {
    return {};
  }
  set_factors(copy, {source});
  stage.reads[image].tensor = write_temporary(copy, tensors, stage.write.tensor, dimensions).tensor;

  stage.axes[axis].extent /= block;
  const std::size_t inner = add_axis(stage, {stage.axes[axis].name + "_block", block, true});
  for (tensor::Index& index : stage.reads[1 - image].indices) {
    index.affine.factors[inner] = index.affine.factors[axis];
    index.affine.factors[axis] *= block;
  }
  stage.reads[image].indices.push_back(tensor::plain_index(inner, stage.axes.size()));
  return {copy, stage};
}

std::vector<Stage> block_stage(Stage stage, std::int64_t block, std::vector<tensor::Tensor>& tensors) {
  const std::vector<Access> factors = factors_of(stage);
  if (factors.size() != 2 || is_integer(stage.value.type)) {
    return {};
  }
  set_factors(stage, factors);
  const std::size_t image = has_window(stage, factors[0]) ? 0 : 1;
  const Access& read = factors[image];
  const std::vector<std::int64_t> steps = offset_of(read, tensors[read.tensor], stage.axes.size()).factors;
  for (std::size_t axis = 0; has_window(stage, read) && axis < stage.axes.size(); ++axis) {
    const auto plain = std::ranges::find(read.indices, tensor::plain_index(axis, stage.axes.size()));
    const auto uses =
        std::ranges::count_if(read.indices, [&](const tensor::Index& index) { return index.uses(axis); });
    if (stage.axes[axis].reduced && stage.axes[axis].extent % block == 0 && plain != read.indices.end() &&
        uses == 1 && steps[axis] > block) {
      return block_channels(stage, image, plain - read.indices.begin(), block, tensors);
    }
  }
  return {};
}

} // namespace

std::optional<tensor::Program> blocked(const tensor::Program& program, std::int64_t block) {
  return rewrite_stages(program, [&](const Stage& stage, std::vector<tensor::Tensor>& tensors) {
    return block_stage(stage, block, tensors);
  });
}

} // namespace ridgeline::schedule
