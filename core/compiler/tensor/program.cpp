#include "core/compiler/tensor/program.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::tensor {
namespace {

bool collect_factors(const Expr& expr, std::vector<int>& reads) {
  if (expr.op == Op::read) {
    reads.push_back(expr.read);
    return true;
  }
  return expr.op == Op::multiply && collect_factors(expr.operands[0], reads) &&
         collect_factors(expr.operands[1], reads);
}

bool is_whole_number(const Expr& expr) {
  return expr.op == Op::number && is_integer(expr.type);
}

bool has_wide_arithmetic(const Expr& expr) {
  return size_of(arithmetic_type(expr.type)) == 8 || std::ranges::any_of(expr.operands, has_wide_arithmetic);
}

Expr typed(Expr expr, const Stage& stage, const std::vector<Tensor>& tensors) {
  for (Expr& operand : expr.operands) {
    operand = typed(std::move(operand), stage, tensors);
  }
  return expr.op == Op::number ? expr
         : expr.op == Op::read ? read_of(expr.read, tensors[stage.reads[expr.read].tensor].type)
         : expr.op == Op::cast ? cast(std::move(expr.operands[0]), expr.type)
                               : applied(expr.op, std::move(expr.operands));
}

double operations(const Expr& expr, bool is_factor = false) {
  // Within a block of low-bit weights, each product or dot product takes the place of one multiply-add. The
  // unpacking is shared between rows.
  const bool adds_dot = expr.op == Op::add && expr.operands[1].op == Op::dot_bytes;
  if (expr.op == Op::multiply_add || expr.op == Op::dot_nibbles || adds_dot) {
    return 2 + operations(expr.operands[adds_dot ? 0 : 2]);
  }
  if (expr.op >= Op::dot_bytes && expr.op <= Op::dot_bf16) {
    return expr.op == Op::dot_bytes ? 7 : 3;
  }
  const bool is_zero_point = (expr.op == Op::add || expr.op == Op::subtract) &&
                             expr.operands[0].op == Op::read && is_whole_number(expr.operands[1]) &&
                             is_factor;
  double count = expr.operands.empty() || is_zero_point || expr.op == Op::cast ? 0 : 1;
  for (const Expr& operand : expr.operands) {
    count += operations(operand, expr.op == Op::multiply);
  }
  return count;
}

} // namespace

std::int64_t Tensor::elements() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    count *= extent;
  }
  return count;
}

std::vector<std::int64_t> Tensor::strides() const {
  std::vector<std::int64_t> result(shape.size(), 1);
  for (std::size_t i = shape.size(); i > 1; --i) {
    result[i - 2] = result[i - 1] * shape[i - 1];
  }
  return result;
}

Tensor iota(std::int64_t extent) {
  return {.name = "index",
          .shape = {extent},
          .type = Type::i32,
          .role = Role::temporary,
          .constant = true,
          .is_iota = true};
}

std::int64_t Affine::at(const std::vector<std::int64_t>& point) const {
  std::int64_t value = offset;
  for (std::size_t axis = 0; axis < factors.size(); ++axis) {
    value += factors[axis] * point[axis];
  }
  return value;
}

std::int64_t Index::at(const std::vector<std::int64_t>& point) const {
  std::int64_t value = affine.at(point);
  for (const Quotient& quotient : quotients) {
    const std::int64_t of = quotient.of.at(point);
    value += quotient.factor * (quotient.remainder ? of % quotient.divisor : of / quotient.divisor);
  }
  return value;
}

bool Index::uses(std::size_t axis) const {
  return affine.factors[axis] != 0 ||
         std::ranges::any_of(quotients, [&](const Quotient& each) { return each.of.factors[axis] != 0; }) ||
         std::ranges::any_of(lookups, [&](const Lookup& each) { return access_of(each).uses(axis); });
}

Access access_of(const Lookup& lookup) {
  Access access{.tensor = lookup.tensor};
  for (const Affine& index : lookup.indices) {
    access.indices.push_back({index});
  }
  return access;
}

bool Access::is_affine() const {
  return std::ranges::all_of(indices, &Index::is_affine);
}

bool Access::uses(std::size_t axis) const {
  return std::ranges::any_of(indices, [&](const Index& index) { return index.uses(axis); });
}

double Stage::points() const {
  double count = 1;
  for (const Axis& axis : axes) {
    count *= static_cast<double>(axis.extent);
  }
  return count;
}

std::vector<int> Stage::factors() const {
  std::vector<int> found;
  return collect_factors(value, found) ? found : std::vector<int>();
}

std::vector<Lookup> Stage::lookups() const {
  std::vector<Lookup> all;
  for (const Access& read : reads) {
    for (const Index& index : read.indices) {
      all.insert(all.end(), index.lookups.begin(), index.lookups.end());
    }
  }
  return all;
}

std::vector<Access> Stage::all_reads() const {
  std::vector<Access> all = reads;
  std::ranges::transform(lookups(), std::back_inserter(all), access_of);
  return all;
}

void assign_types(Stage& stage, const std::vector<Tensor>& tensors) {
  stage.value = typed(std::move(stage.value), stage, tensors);
}

std::vector<Shifted> shifted_factors(const Stage& stage) {
  if (stage.reduction != Reduction::sum || stage.value.op != Op::multiply) {
    return {};
  }
  std::vector<Shifted> factors;
  for (const Expr& factor : stage.value.operands) {
    const bool is_shifted =
        (factor.op == Op::add || factor.op == Op::subtract) && is_whole_number(factor.operands[1]);
    const Expr& read = is_shifted ? factor.operands[0] : factor;
    if (read.op != Op::read) {
      return {};
    }
    const auto zero = static_cast<std::int64_t>(is_shifted ? factor.operands[1].number : 0);
    factors.push_back({stage.reads[read.read], factor.op == Op::add ? -zero : zero});
  }
  return factors;
}

Range range_of(const Affine& affine, const std::vector<Axis>& axes) {
  Range range{affine.offset, affine.offset};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::int64_t reach = affine.factors[axis] * (axes[axis].extent - 1);
    (reach < 0 ? range.low : range.high) += reach;
  }
  return range;
}

Range range_of(const Index& index, const std::vector<Axis>& axes) {
  Range range = range_of(index.affine, axes);
  for (const Quotient& quotient : index.quotients) {
    const Range of = range_of(quotient.of, axes);
    const std::int64_t first = quotient.remainder ? 0 : of.low / quotient.divisor;
    const std::int64_t last =
        quotient.remainder ? std::min(of.high, quotient.divisor - 1) : of.high / quotient.divisor;
    range.low += std::min(first * quotient.factor, last * quotient.factor);
    range.high += std::max(first * quotient.factor, last * quotient.factor);
  }
  for (const Lookup& lookup : index.lookups) {
    range.high += lookup.size * lookup.factor;
  }
  return range;
}

bool is_padded(const Access& access, const Tensor& tensor, const std::vector<Axis>& axes) {
  for (std::size_t dim = 0; dim < access.indices.size(); ++dim) {
    if (const Range range = range_of(access.indices[dim], axes);
        range.low < 0 || range.high >= tensor.shape[dim]) {
      return true;
    }
  }
  return false;
}

Affine offset_of(const Access& access, const Tensor& tensor, std::size_t axes) {
  Affine offset{.factors = std::vector<std::int64_t>(axes)};
  const std::vector<std::int64_t> strides = tensor.strides();
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    const Affine& index = access.indices[dim].affine;
    offset.offset += index.offset * strides[dim];
    for (std::size_t axis = 0; axis < axes; ++axis) {
      offset.factors[axis] += index.factors[axis] * strides[dim];
    }
  }
  return offset;
}

Index plain_index(std::size_t axis, std::size_t axes) {
  Index index{.affine = {.factors = std::vector<std::int64_t>(axes)}};
  index.affine.factors[axis] = 1;
  return index;
}

std::vector<int> Program::arguments() const {
  std::vector<int> result;
  for (const Role role : {Role::input, Role::output}) {
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].role == role) {
        result.push_back(static_cast<int>(i));
      }
    }
  }
  return result;
}

Type Program::lane_type() const {
  const bool is_wide = std::ranges::any_of(stages, has_wide_arithmetic, &Stage::value) ||
                       std::ranges::count(tensors, Type::f64, &Tensor::type) > 0;
  return is_wide ? Type::f64 : Type::f32;
}

double Program::min_bytes() const {
  std::vector<double> touched(tensors.size());
  for (const Stage& stage : stages) {
    touched[stage.write.tensor] = HUGE_VAL;
    for (const Access& read : stage.all_reads()) {
      double elements = 1;
      for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
        elements *= read.uses(axis) ? static_cast<double>(stage.axes[axis].extent) : 1;
      }
      touched[read.tensor] = std::max(touched[read.tensor], elements);
    }
  }
  double bytes = 0;
  for (const int position : arguments()) {
    const Tensor& tensor = tensors[position];
    bytes += std::min(touched[position], static_cast<double>(tensor.elements())) * size_of(tensor.type) *
             (tensor.pattern ? tensor.pattern->density() : 1);
  }
  return bytes;
}

double Program::flops() const {
  double total = 0;
  for (const Stage& stage : stages) {
    double share = tensors[stage.write.tensor].is_decoded ? 0 : 1;
    for (const Access& read : stage.reads) {
      share *= tensors[read.tensor].pattern ? tensors[read.tensor].pattern->density() : 1;
    }
    total +=
        share * stage.points() * (operations(stage.value) + (stage.reduction == Reduction::none ? 0 : 1));
  }
  return total;
}

} // namespace ridgeline::tensor
