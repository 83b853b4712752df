#include "core/compiler/rewrite/low_bit.h"

#include "core/compiler/rewrite/algorithms.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t max_step_length = 32;

bool reads_along(const tensor::Expr& expr, const tensor::Stage& stage, std::size_t axis) {
  return expr.op == tensor::Op::read ? stage.reads[expr.read].uses(axis)
                                     : std::ranges::any_of(expr.operands, [&](const tensor::Expr& operand) {
                                         return reads_along(operand, stage, axis);
                                       });
}

} // namespace

tensor::Expr cast_node(tensor::Expr operand, Type type) {
  return {.op = tensor::Op::cast, .type = type, .operands = {std::move(operand)}};
}

tensor::Expr i32(std::int64_t bits) {
  return tensor::number(static_cast<std::int32_t>(bits), Type::i32);
}

bool LowBitProduct::match_formula(const tensor::Stage& weights) {
  using tensor::Op;
  weights_ = weights;
  const tensor::Expr& value = weights.value;
  if (weights.reduction != tensor::Reduction::none || value.op != Op::multiply || value.type != Type::f32 ||
      !weights.lookups().empty()) {
    return false;
  }
  const auto is_whole = [](const tensor::Expr& each) {
    return each.op == Op::cast && arithmetic_type(each.operands[0].type) == Type::i32;
  };
  const std::size_t own = is_whole(value.operands[0]) ? 0 : 1;
  if (!is_whole(value.operands[own]) || value.operands[own].type != Type::f32) {
    return false;
  }
  scale_ = value.operands[1 - own];
  const tensor::Expr& whole = value.operands[own].operands[0];
  level_ = whole.op == Op::subtract ? whole.operands[0] : whole;
  zero_ = whole.op == Op::subtract ? whole.operands[1] : i32(0);
  const bool is_nibble =
      level_.op == Op::bit_and && level_.operands[1].op == Op::number && level_.operands[1].number == 15;
  bits = is_nibble ? 4 : 8;
  bias_ = level_.type == Type::i8 ? 128 : 0;
  return (is_nibble || is_byte(level_.type)) &&
         (is_byte(zero_.type) || (zero_.op == Op::number && std::abs(zero_.number) < 256));
}

bool LowBitProduct::match_axes(const tensor::Stage& original, int weights_read) {
  const tensor::Access& read = original.reads[weights_read];
  const auto k = static_cast<std::size_t>(std::ranges::find(original.axes, true, &tensor::Axis::reduced) -
                                          original.axes.begin());
  const std::size_t count = original.axes.size() + 1;
  activation_ = original.reads[1 - weights_read];
  if (std::ranges::count(original.axes, true, &tensor::Axis::reduced) != 1 || original.axes[k].is_ranged() ||
      !activation_.uses(k) || !activation_.is_affine() ||
      is_padded(activation_, (*tensors)[activation_.tensor], original.axes) ||
      std::ranges::count_if(read.indices, [&](const tensor::Index& index) { return index.uses(k); }) != 1) {
    return false;
  }
  axes_.assign(weights_.axes.size(), {std::vector<std::int64_t>(count)});
  for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
    const std::vector<std::size_t> used = axes_of(read.indices[dim]);
    const std::vector<std::size_t> digits = axes_of(weights_.write.indices[dim]);
    if (used.size() != 1 || read.indices[dim] != tensor::plain_index(used[0], count - 1) ||
        original.axes[used[0]].extent != (*tensors)[read.tensor].shape[dim] ||
        (used[0] != k && digits.size() != 1)) {
      return false;
    }
    if (used[0] == k) {
      dimension_ = dim;
      inner_ = digits;
    } else {
      axes_[digits[0]].factors[used[0]] = 1;
    }
  }
  // The digits of k that a scale or a zero point moves along must be one, the slowest.
  const std::vector<std::int64_t>& places = weights_.write.indices[dimension_].affine.factors;
  std::erase_if(inner_, [&](std::size_t axis) { return weights_.axes[axis].extent == 1; });
  std::ranges::sort(inner_, {}, [&](std::size_t axis) { return places[axis]; });
  const auto is_outer = [&](std::size_t axis) {
    return reads_along(scale_, weights_, axis) || reads_along(zero_, weights_, axis);
  };
  if (!inner_.empty() && is_outer(inner_.back())) {
    axes_[inner_.back()].factors[k] = 1;
    inner_.pop_back();
  }
  std::int64_t block = 1;
  for (const std::size_t axis : inner_) {
    const bool splits_word =
        block < per_word() && std::max(block * weights_.axes[axis].extent, per_word()) %
                                      std::min(block * weights_.axes[axis].extent, per_word()) !=
                                  0;
    if (is_outer(axis) || splits_word) {
      return false;
    }
    block *= weights_.axes[axis].extent;
  }
  step_length = std::gcd(block, max_step_length);

  product = {.axes = original.axes, .write = original.write, .reduction = tensor::Reduction::sum};
  block_axis = k;
  product.axes[k].extent /= block;
  step_axis = add_axis(product, {"step", block / step_length, true});
  for (tensor::Index& index : activation_.indices) {
    const std::int64_t step = activation_steps_.emplace_back(index.affine.factors[k]);
    index.affine.factors[k] *= block;
    index.affine.factors.push_back(step * step_length);
  }
  words_ = read;
  for_each_affine(words_, [](tensor::Affine& affine) { affine.factors.push_back(0); });
  words_.indices[dimension_].affine.factors[k] = block / per_word();
  words_.indices[dimension_].affine.factors[step_axis] = step_length / per_word();
  return step_length >= per_word();
}

// A word takes whole the fastest axes that fit, and a stretch of the next.
void LowBitProduct::add_words() {
  tensor::Stage words{.axes = weights_.axes, .write = weights_.write};
  std::vector<std::int64_t> taken(words.axes.size(), 1);
  for (std::int64_t room = per_word(); const std::size_t axis : inner_) {
    room /= taken[axis] = std::min(room, words.axes[axis].extent);
    words.axes[axis].extent /= taken[axis];
  }
  std::vector<std::int64_t>& places = words.write.indices[dimension_].affine.factors;
  for (std::size_t axis = 0; axis < places.size(); ++axis) {
    places[axis] = places[axis] * taken[axis] / per_word();
  }
  for (std::int64_t i = 0; i < per_word(); ++i) {
    std::vector<tensor::Affine> axes;
    for (std::size_t axis = 0; axis < places.size(); ++axis) {
      axes.push_back(tensor::plain_index(axis, places.size()).affine);
      axes.back().factors[axis] = taken[axis];
    }
    for (std::int64_t rest = i; const std::size_t axis : inner_) {
      axes[axis].offset = rest % taken[axis];
      rest /= taken[axis];
    }
    tensor::Expr level = node(tensor::Op::add, {grafted(level_, weights_, axes, words), i32(bias_)});
    level = node(tensor::Op::multiply, {std::move(level), i32(std::int64_t{1} << first_bit(i))});
    words.value =
        i == 0 ? std::move(level) : node(tensor::Op::add, {std::move(words.value), std::move(level)});
  }
  std::vector<std::int64_t> shape = (*tensors)[weights_.write.tensor].shape;
  shape[dimension_] /= per_word();
  words_.tensor = words.write.tensor = add_temporary(*tensors, weights_.write.tensor, std::move(shape));
  tensors->back().type = Type::i32;
  stages.push_back(std::move(words));
}

tensor::Access LowBitProduct::activation(std::int64_t term) const {
  tensor::Access access = activation_;
  for (std::size_t dim = 0; dim < access.indices.size(); ++dim) {
    access.indices[dim].affine.offset += term * activation_steps_[dim];
  }
  return access;
}

tensor::Expr LowBitProduct::word(std::int64_t number) {
  tensor::Access access = words_;
  access.indices[dimension_].affine.offset = number;
  return add_read(product, access);
}

tensor::Expr LowBitProduct::zero() {
  return zero_.op == tensor::Op::number
             ? i32(static_cast<std::int64_t>(zero_.number) + bias_)
             : node(tensor::Op::add, {grafted(zero_, weights_, axes_, product), i32(bias_)});
}

tensor::Expr LowBitProduct::scale() {
  return grafted(scale_, weights_, axes_, product);
}

std::optional<tensor::Program> LowBitProduct::rewrite_all(const tensor::Program& plain,
                                                          const Rewrite& rewrite) {
  const std::vector<bool> constant = constant_tensors(plain);
  // Scales and zero points are kept in the narrowest type that holds them.
  tensor::Program program = plain;
  for (tensor::Stage& stage : program.stages) {
    assign_types(stage, program.tensors);
    if (constant[stage.write.tensor] && stage.reduction == tensor::Reduction::none) {
      program.tensors[stage.write.tensor].type = stage.value.type;
    }
  }
  const auto rewrite_one = [&](const tensor::Stage& stage, std::vector<tensor::Tensor>& tensors) {
    const bool is_product = stage.reduction == tensor::Reduction::sum && stage.factors().size() == 2 &&
                            stage.reads.size() == 2 && stage.value.type == Type::f32 &&
                            !constant[stage.write.tensor];
    for (int read = 0; is_product && read < 2; ++read) {
      const int factor = stage.reads[read].tensor;
      const auto weights = std::ranges::find(program.stages, factor,
                                             [](const tensor::Stage& each) { return each.write.tensor; });
      LowBitProduct found;
      found.tensors = &tensors;
      if (weights != program.stages.end() && constant[factor] && tensors[factor].type == Type::f32 &&
          !tensors[stage.reads[1 - read].tensor].pattern && found.match_formula(*weights) &&
          found.match_axes(stage, read)) {
        found.add_words();
        rewrite(found);
        found.stages.push_back(std::move(found.product));
        return std::move(found.stages);
      }
    }
    return std::vector<tensor::Stage>();
  };
  // The instructions take no fewer than four lanes.
  std::optional<tensor::Program> result =
      size_of(program.lane_type()) > 4 ? std::nullopt : rewrite_stages(program, rewrite_one);
  if (result) {
    drop_dead_stages(*result);
  }
  return result;
}

} // namespace ridgeline::schedule
