#include "core/compiler/tensor/reference/reference.h"

#include "core/compiler/tensor/reference/evaluate.h"

#include <algorithm>

namespace ridgeline::tensor {
namespace {

// Tensor cores cut their sums towards zero.
constexpr double half_drift = 1.0 / 32;
// With the margin, it allows half a rounding for every term, which is the worst case.
constexpr double worst_drift = 0.5 / margin;

// The part of a stage that writes the box, and perhaps a little more. It has one axis at least.
Stage narrowed(Stage stage, const Box& box) {
  stage.axes.resize(std::max<std::size_t>(stage.axes.size(), 1));
  std::vector<std::int64_t> origin(stage.axes.size());
  for (std::size_t dim = 0; dim < box.ranges.size(); ++dim) {
    // An index counts as a number in mixed radix does. Digits are narrowed until one has several values.
    const std::vector<std::int64_t>& factors = stage.write.indices[dim].affine.factors;
    std::vector<std::size_t> digits;
    for (std::size_t axis = 0; axis < factors.size(); ++axis) {
      if (factors[axis] != 0) {
        digits.push_back(axis);
      }
    }
    std::ranges::sort(digits, std::greater(), [&](std::size_t axis) { return factors[axis]; });
    Range rest = box.ranges[dim];
    for (const std::size_t axis : digits) {
      origin[axis] = rest.low / factors[axis];
      stage.axes[axis].extent = rest.high / factors[axis] - origin[axis] + 1;
      rest = stage.axes[axis].extent == 1 ? Range{rest.low % factors[axis], rest.high % factors[axis]}
                                          : Range{0, factors[axis] - 1};
    }
  }
  const auto shift = [&](Affine& affine) {
    affine.factors.resize(origin.size());
    affine.offset = affine.at(origin);
  };
  for_each_affine(stage.write, shift);
  for (Access& read : stage.reads) {
    for_each_affine(read, shift);
  }
  return stage;
}

// The elements that an access can reach inside its tensor; one at least.
Box reach_of(const Access& access, const Tensor& tensor, const std::vector<Axis>& axes) {
  Box box;
  for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    const Range range = range_of(access.indices[dim], axes);
    const auto inside = [&](std::int64_t index) {
      return std::clamp<std::int64_t>(index, 0, tensor.shape[dim] - 1);
    };
    box.ranges.push_back({inside(range.low), inside(range.high)});
  }
  return box;
}

void widen(std::optional<Box>& box, const Box& more) {
  for (std::size_t dim = 0; box && dim < more.ranges.size(); ++dim) {
    Range& range = box->ranges[dim];
    range = {std::min(range.low, more.ranges[dim].low), std::max(range.high, more.ranges[dim].high)};
  }
  box = box.value_or(more);
}

} // namespace

Program allowing_quantisation(Program program) {
  std::vector<bool> is_from_levels(program.tensors.size());
  for (Stage& stage : program.stages) {
    stage.may_quantise = std::ranges::any_of(
        stage.factors(), [&](int read) -> bool { return is_from_levels[stage.reads[read].tensor]; });
    is_from_levels[stage.write.tensor] =
        stage.reduction == Reduction::none && stage.value.op == Op::multiply &&
        std::ranges::any_of(stage.value.operands, [](const Expr& factor) {
          return factor.op == Op::cast && is_real(factor.type) && is_integer(factor.operands[0].type);
        });
  }
  return program;
}

Reference::Reference(Program program, std::span<void* const> arguments, bool may_drift)
    : program_(std::move(program)), inputs_(program_.tensors.size()) {
  for (std::size_t i = 0; const int tensor : program_.arguments()) {
    inputs_[tensor] = program_.tensors[tensor].role == Role::input ? arguments[i++] : nullptr;
  }
  drift_ = may_drift                                                       ? worst_drift
           : std::ranges::any_of(program_.tensors, is_half, &Tensor::type) ? half_drift
                                                                           : 0;
}

std::vector<Reference::Step> Reference::steps_for(int tensor, const Box& box) const {
  std::vector<std::optional<Box>> needed(program_.tensors.size());
  needed[tensor] = box;
  std::vector<Step> steps;
  for (auto whole = program_.stages.rbegin(); whole != program_.stages.rend(); ++whole) {
    if (const std::optional<Box>& wanted = needed[whole->write.tensor]) {
      Stage stage = narrowed(*whole, *wanted);
      for (const Access& read : stage.all_reads()) {
        widen(needed[read.tensor], reach_of(read, program_.tensors[read.tensor], stage.axes));
      }
      Box written = reach_of(stage.write, program_.tensors[stage.write.tensor], stage.axes);
      steps.insert(steps.begin(), {std::move(stage), std::move(written)});
    }
  }
  return steps;
}

Reference::Cost Reference::cost(int tensor, const Box& box) const {
  constexpr double step_ns = 3000;
  Cost cost;
  for (const Step& step : steps_for(tensor, box)) {
    cost.time_s +=
        1e-9 * (step_ns +
                (is_product(step.stage, program_.tensors) ? product_cost_ns : formula_cost_ns)(step.stage));
    cost.elements += static_cast<double>(step.box.elements());
  }
  return cost;
}

std::vector<Bounded> Reference::compute(int tensor, const Box& box, int threads) const {
  std::vector<Region> regions;
  for (const Tensor& each : program_.tensors) {
    regions.push_back({&each, Box::whole(each), inputs_[regions.size()]});
  }
  for (const Step& step : steps_for(tensor, box)) {
    Region& written = regions[step.stage.write.tensor];
    written.box = step.box;
    written.values.resize(step.box.elements());
    (is_product(step.stage, program_.tensors) ? evaluate_product
                                              : evaluate_formula)({step.stage, regions, drift_, threads});
  }
  Region& result = regions[tensor];
  if (std::ssize(result.values) == box.elements()) {
    return std::move(result.values);
  }
  std::vector<Bounded> cropped(box.elements());
  for_rows(box, result.box, [&](std::int64_t from, std::int64_t to, std::int64_t length) {
    std::copy_n(&result.values[from], length, &cropped[to]);
  });
  return cropped;
}

} // namespace ridgeline::tensor
