#include "core/compiler/tensor/sizes.h"

#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::tensor {
namespace {

[[noreturn]] void refuse_size(const Size& size, const std::string& cause) {
  throw InputError(fmt::format("{0}={1}..{2}: {0} cannot be a range, since {3}; give it one value, or a list "
                               "such as {0}={1},{2} for a study of each",
                               size.name, size.low, size.high, cause));
}

bool is_same_value(const Expr& a, const Expr& b) {
  return a.op == b.op && a.type == b.type && a.number == b.number && a.read == b.read &&
         std::ranges::equal(a.operands, b.operands, is_same_value);
}

bool has_same_loops(const Stage& a, const Stage& b) {
  return std::ranges::equal(a.axes, b.axes, {}, &Axis::extent, &Axis::extent) && a.write == b.write &&
         a.reduction == b.reduction && a.reads == b.reads;
}

bool is_same_tensor(const Tensor& a, const Tensor& b) {
  return a.name == b.name && a.shape == b.shape && a.type == b.type && a.role == b.role;
}

// Whether their stages, axes, tensors and dimensions can be paired.
bool have_same_outline(const Program& a, const Program& b) {
  const auto rank = [](const Tensor& tensor) { return tensor.shape.size(); };
  const auto depth = [](const Stage& stage) { return stage.axes.size(); };
  return std::ranges::equal(a.tensors, b.tensors, {}, rank, rank) &&
         std::ranges::equal(a.stages, b.stages, {}, depth, depth);
}

// Marks the axes and dimensions whose extent has become `value` in `other`, where only this size differs.
// Gives whether there is such an axis.
bool mark_size(Program& program, int size, const Program& other, std::int64_t value) {
  const auto follows = [&](std::int64_t own, std::int64_t theirs) {
    return own == program.sizes[size].high && theirs == value;
  };
  for (std::size_t i = 0; i < program.tensors.size(); ++i) {
    Tensor& tensor = program.tensors[i];
    for (std::size_t dimension = 0; dimension < tensor.shape.size(); ++dimension) {
      if (follows(tensor.shape[dimension], other.tensors[i].shape[dimension])) {
        tensor.sizes.resize(tensor.shape.size(), -1);
        tensor.sizes[dimension] = size;
      }
    }
  }
  bool has_axis = false;
  for (std::size_t i = 0; i < program.stages.size(); ++i) {
    std::vector<Axis>& axes = program.stages[i].axes;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (follows(axes[axis].extent, other.stages[i].axes[axis].extent)) {
        axes[axis].size = size;
        has_axis = true;
      }
    }
  }
  return has_axis;
}

// A ranged dimension must be indexed by one axis of its size, and such an axis may index nothing else.
void check_ranged_access(const Program& program, const Stage& stage, const Access& access) {
  const Tensor& tensor = program.tensors[access.tensor];
  for (std::size_t dimension = 0; dimension < access.indices.size(); ++dimension) {
    const int size = tensor.sizes.empty() ? -1 : tensor.sizes[dimension];
    // The reads that lookups make are checked as accesses of their own.
    const Index direct{access.indices[dimension].affine, access.indices[dimension].quotients};
    bool is_plain = false;
    for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
      if (const int own = stage.axes[axis].size; own >= 0 && direct.uses(axis)) {
        is_plain = own == size && access.indices[dimension] == plain_index(axis, stage.axes.size());
        if (!is_plain) {
          refuse_size(program.sizes[own], fmt::format("index '{}' does not span dimension {} of {} by itself",
                                                      stage.axes[axis].name, dimension + 1, tensor.name));
        }
      }
    }
    if (size >= 0 && !is_plain) {
      refuse_size(program.sizes[size],
                  fmt::format("dimension {} of {} has that size and is not always read by a plain index",
                              dimension + 1, tensor.name));
    }
    if (size >= 0 && tensor.constant && !tensor.is_iota) {
      refuse_size(program.sizes[size],
                  fmt::format("it is a dimension of the constant input {}", tensor.name));
    }
  }
}

} // namespace

Program at_sizes(Program program, const SizeValues& values) {
  for (Tensor& tensor : program.tensors) {
    for (std::size_t dimension = 0; dimension < tensor.sizes.size(); ++dimension) {
      if (tensor.sizes[dimension] >= 0) {
        tensor.shape[dimension] = values.at(tensor.sizes[dimension]);
      }
    }
    tensor.sizes.clear();
  }
  for (Stage& stage : program.stages) {
    for (std::size_t position = 0; position < stage.axes.size(); ++position) {
      Axis& axis = stage.axes[position];
      axis.extent = axis.size >= 0 ? values.at(axis.size) : axis.extent;
      axis.size = -1;
      if (axis.extent == 1) {
        // As the parser leaves such an axis.
        const auto drop = [position](Affine& affine) { affine.factors[position] = 0; };
        for_each_affine(stage.write, drop);
        std::ranges::for_each(stage.reads, [&](Access& read) { for_each_affine(read, drop); });
      }
    }
  }
  program.sizes.clear();
  return program;
}

Program with_sizes(const std::vector<Size>& sizes, const std::function<Program(const SizeValues&)>& expand) {
  SizeValues highs(sizes.size());
  std::ranges::transform(sizes, highs.begin(), &Size::high);
  Program program = expand(highs);
  program.sizes = sizes;
  if (const auto sparse =
          std::ranges::find_if(program.tensors, [](const Tensor& each) { return !!each.pattern; });
      sparse != program.tensors.end()) {
    refuse_size(sizes.front(), sparse->name + " is sparse");
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const Size& size = sizes[i];
    // An extent of 1 says little: the parser drops its axis from every index, and an operator may drop it
    // altogether.
    const std::int64_t near = size.high > 2 ? size.high - 1 : 3;
    const std::int64_t lowest = std::max<std::int64_t>(size.low, 2);
    for (const std::int64_t value : {near, lowest, (lowest + size.high) / 2}) {
      SizeValues values = highs;
      values[i] = value;
      Program other;
      try {
        other = expand(values);
      } catch (const InputError& error) {
        refuse_size(size, fmt::format("the task is not valid at {}={} ({})", size.name, value, error.what()));
      }
      const bool has_axis = have_same_outline(program, other) &&
                            (value != near || mark_size(program, static_cast<int>(i), other, value));
      const Program expected = at_sizes(program, values);
      if (!has_axis || !std::ranges::equal(expected.tensors, other.tensors, is_same_tensor) ||
          !std::ranges::equal(expected.stages, other.stages, has_same_loops)) {
        refuse_size(size, "it sets more than the length of a loop and of the dimensions that the loop spans");
      }
      if (!std::ranges::equal(expected.stages, other.stages, is_same_value, &Stage::value, &Stage::value)) {
        refuse_size(size, "a number in the formula depends on it");
      }
    }
  }
  for (const Stage& stage : program.stages) {
    check_ranged_access(program, stage, stage.write);
    for (const Access& read : stage.all_reads()) {
      check_ranged_access(program, stage, read);
    }
  }
  return program;
}

} // namespace ridgeline::tensor
