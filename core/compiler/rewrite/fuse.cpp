#include "core/compiler/rewrite/fuse.h"

#include "core/compiler/rewrite/rewrite.h"
#include <algorithm>
#include <optional>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Affine;
using tensor::Stage;

// If `read` takes each element of the producer's result once, as a plain or permuted index does: the
// consumer's axes in terms of the producer's.
std::optional<std::vector<Affine>> match_axes(const Stage& producer, const std::vector<std::int64_t>& shape,
                                              const Stage& consumer, const Access& read) {
  std::vector<Affine> axes(consumer.axes.size(),
                           Affine{.factors = std::vector<std::int64_t>(producer.axes.size())});
  std::vector<bool> matched(axes.size());
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const tensor::Range range = range_of(read.indices[dim], consumer.axes);
    if (range.low != 0 || range.high != shape[dim] - 1) {
      return std::nullopt;
    }
    std::size_t axis = 0;
    while (axis < axes.size() && read.indices[dim] != tensor::plain_index(axis, axes.size())) {
      ++axis;
    }
    if (axis < axes.size() && !matched[axis]) {
      matched[axis] = true;
      axes[axis] = producer.write.indices[dim].affine;
    } else if (shape[dim] > 1) {
      return std::nullopt;
    }
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!matched[axis] && consumer.axes[axis].extent > 1) {
      return std::nullopt;
    }
  }
  return axes;
}

void renumber(tensor::Expr& expr, const std::vector<int>& reads) {
  if (expr.op == tensor::Op::read) {
    expr.read = reads[expr.read];
  }
  for (tensor::Expr& operand : expr.operands) {
    renumber(operand, reads);
  }
}

std::ptrdiff_t count_reads(const tensor::Program& program, int tensor) {
  std::ptrdiff_t count = 0;
  for (const Stage& stage : program.stages) {
    count += std::ranges::count(stage.all_reads(), tensor, &Access::tensor);
  }
  return count;
}

// Takes the producer out of `done`. Moving it later is safe, since nothing else reads its result.
std::optional<FusedStage> fuse_into_producer(const tensor::Program& program, const Stage& consumer,
                                             std::vector<FusedStage>& done, Mixing mixing) {
  const Type type = arithmetic_type(consumer.value.type);
  for (const Access& read : consumer.reads) {
    const auto producer =
        std::ranges::find(done, read.tensor, [](const FusedStage& each) { return each.stage.write.tensor; });
    if (producer == done.end() || count_reads(program, read.tensor) != 1 ||
        (mixing == Mixing::forbidden && arithmetic_type(program.tensors[read.tensor].type) != type)) {
      continue;
    }
    const auto axes = match_axes(producer->stage, program.tensors[read.tensor].shape, consumer, read);
    if (!axes) {
      continue;
    }
    FusedStage fused = std::move(*producer);
    done.erase(producer);
    const std::size_t count = fused.stage.axes.size();
    std::vector<int> numbers;
    for (const Access& other : consumer.reads) {
      numbers.push_back(&other == &read ? tensor::result_read : static_cast<int>(fused.stage.reads.size()));
      if (&other != &read) {
        fused.stage.reads.push_back(substituted(other, *axes, count));
      }
    }
    fused.stage.write = substituted(consumer.write, *axes, count);
    renumber(fused.epilogue.emplace_back(consumer.value), numbers);
    return fused;
  }
  return std::nullopt;
}

} // namespace

std::vector<FusedStage> fuse_stages(const tensor::Program& program, Mixing mixing) {
  std::vector<FusedStage> done;
  for (const Stage& stage : program.stages) {
    auto fused = stage.reduction == tensor::Reduction::none ? fuse_into_producer(program, stage, done, mixing)
                                                            : std::nullopt;
    done.push_back(fused ? std::move(*fused) : FusedStage{.stage = stage, .value_reads = stage.reads.size()});
  }
  return done;
}

} // namespace ridgeline::schedule
