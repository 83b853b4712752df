#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::schedule {

using tensor::Access;
using tensor::Op;
using tensor::Stage;

std::optional<tensor::Program> rewrite_stages(const tensor::Program& program, const StageRewrite& rewrite) {
  tensor::Program result{.tensors = program.tensors, .sizes = program.sizes};
  for (const Stage& stage : program.stages) {
    std::vector<Stage> stages = rewrite(stage, result.tensors);
    if (stages.empty()) {
      stages.push_back(stage);
    }
    for (Stage& each : stages) {
      assign_types(result.stages.emplace_back(std::move(each)), result.tensors);
    }
  }
  return result.tensors.size() > program.tensors.size() ? std::optional(std::move(result)) : std::nullopt;
}

int add_temporary(std::vector<tensor::Tensor>& tensors, int serves, std::vector<std::int64_t> shape,
                  const std::string& suffix) {
  std::string name = tensors[serves].name + suffix;
  for (int number = 1; std::ranges::count(tensors, name, &tensor::Tensor::name) > 0; ++number) {
    name = tensors[serves].name + suffix + std::to_string(number);
  }
  const Type type = arithmetic_type(tensors[serves].type);
  tensors.push_back({.name = name, .shape = std::move(shape), .type = type, .role = tensor::Role::temporary});
  return static_cast<int>(tensors.size()) - 1;
}

Access write_temporary(Stage& stage, std::vector<tensor::Tensor>& tensors, int serves,
                       const std::vector<std::size_t>& dimensions) {
  add_temporary(tensors, serves, {});
  return write_into(stage, tensors, dimensions);
}

Access write_into(Stage& stage, std::vector<tensor::Tensor>& tensors,
                  const std::vector<std::size_t>& dimensions) {
  stage.reduction = tensor::Reduction::none;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const bool is_kept = std::ranges::count(dimensions, axis) > 0;
    const bool is_read =
        std::ranges::any_of(stage.reads, [&](const Access& read) { return read.uses(axis); });
    stage.axes[axis].reduced = is_read && !is_kept;
    stage.axes[axis].extent = is_read || is_kept ? stage.axes[axis].extent : 1;
    stage.reduction = stage.axes[axis].reduced ? tensor::Reduction::sum : stage.reduction;
  }
  std::vector<std::int64_t> shape;
  stage.write = {};
  tensors.back().sizes.clear();
  for (const std::size_t axis : dimensions) {
    tensors.back().sizes.push_back(stage.axes[axis].is_ranged() ? stage.axes[axis].size : -1);
    shape.push_back(stage.axes[axis].extent);
    stage.write.indices.push_back(tensor::plain_index(axis, stage.axes.size()));
  }
  stage.write.tensor = static_cast<int>(tensors.size()) - 1;
  assign_types(stage, tensors);
  tensors.back().shape = std::move(shape);
  tensors.back().type = arithmetic_type(stage.value.type);
  return stage.write;
}

std::optional<int> sparse_factor(const Stage& stage, const std::vector<tensor::Tensor>& tensors) {
  for (const int read : stage.factors()) {
    if (tensors[stage.reads[read].tensor].pattern) {
      return read;
    }
  }
  return std::nullopt;
}

std::vector<Access> factors_of(const Stage& stage) {
  std::vector<Access> factors;
  for (const int read : stage.factors()) {
    if (!stage.reads[read].is_affine()) {
      return {};
    }
    factors.push_back(stage.reads[read]);
  }
  const bool distributes = stage.reduction == tensor::Reduction::sum ||
                           (stage.reduction == tensor::Reduction::max && factors.size() == 1);
  return distributes ? factors : std::vector<Access>();
}

void set_factors(Stage& stage, std::vector<Access> factors) {
  stage.reads = std::move(factors);
  stage.value = {.op = Op::read};
  for (int read = 1; read < std::ssize(stage.reads); ++read) {
    stage.value = {.op = Op::multiply, .operands = {stage.value, {.op = Op::read, .read = read}}};
  }
}

std::size_t add_axis(Stage& stage, tensor::Axis axis) {
  stage.axes.push_back(std::move(axis));
  const auto widen = [](Access& access) {
    for_each_affine(access, [](tensor::Affine& affine) { affine.factors.push_back(0); });
  };
  widen(stage.write);
  std::ranges::for_each(stage.reads, widen);
  return stage.axes.size() - 1;
}

std::vector<tensor::Affine> plain_axes(std::size_t count) {
  std::vector<tensor::Affine> axes;
  for (std::size_t axis = 0; axis < count; ++axis) {
    axes.push_back(tensor::plain_index(axis, count).affine);
  }
  return axes;
}

Access substituted(Access access, const std::vector<tensor::Affine>& axes, std::size_t count) {
  for_each_affine(access, [&](tensor::Affine& affine) {
    std::vector<std::int64_t> factors(count);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      affine.offset += affine.factors[axis] * axes[axis].offset;
      for (std::size_t i = 0; i < axes[axis].factors.size(); ++i) {
        factors[i] += affine.factors[axis] * axes[axis].factors[i];
      }
    }
    affine.factors = std::move(factors);
  });
  return access;
}

tensor::Expr node(tensor::Op op, std::vector<tensor::Expr> operands) {
  return {.op = op, .operands = std::move(operands)};
}

tensor::Expr add_read(Stage& stage, const Access& access) {
  const auto position = static_cast<int>(std::ranges::find(stage.reads, access) - stage.reads.begin());
  if (position == std::ssize(stage.reads)) {
    stage.reads.push_back(access);
  }
  return {.op = Op::read, .read = position};
}

tensor::Expr grafted(tensor::Expr expr, const Stage& from, const std::vector<tensor::Affine>& axes,
                     Stage& into) {
  if (expr.op == Op::read) {
    expr.read = add_read(into, substituted(from.reads[expr.read], axes, into.axes.size())).read;
  }
  for (tensor::Expr& operand : expr.operands) {
    operand = grafted(std::move(operand), from, axes, into);
  }
  return expr;
}

std::optional<tensor::Affine> slack_of(const tensor::Expr& test, bool holds, const Stage& stage,
                                       const std::vector<tensor::Tensor>& tensors) {
  tensor::Affine slack{std::vector<std::int64_t>(stage.axes.size()), (test.op == Op::less) == holds ? -1 : 0};
  const std::function<bool(const tensor::Expr&, std::int64_t)> add = [&](const tensor::Expr& expr,
                                                                         std::int64_t sign) {
    if (expr.op == Op::add || expr.op == Op::subtract) {
      return add(expr.operands[0], sign) && add(expr.operands[1], expr.op == Op::add ? sign : -sign);
    }
    if (expr.op == Op::cast && expr.type == Type::i64) {
      return is_integer(expr.operands[0].type) && add(expr.operands[0], sign);
    }
    if (expr.op == Op::number && is_integer(expr.type) && std::abs(expr.number) < 0x1p30) {
      slack.offset += sign * static_cast<std::int64_t>(expr.number);
      return true;
    }
    if (expr.op != Op::read || expr.read < 0 || !tensors[stage.reads[expr.read].tensor].is_iota ||
        !stage.reads[expr.read].is_affine()) {
      return false;
    }
    const tensor::Affine& index = stage.reads[expr.read].indices.front().affine;
    slack.offset += sign * index.offset;
    std::ranges::transform(slack.factors, index.factors, slack.factors.begin(),
                           [&](std::int64_t a, std::int64_t b) { return a + sign * b; });
    return true;
  };
  const bool is_linear = (test.op == Op::less || test.op == Op::less_equal) &&
                         add(test.operands[1], holds ? 1 : -1) && add(test.operands[0], holds ? -1 : 1);
  return is_linear ? std::optional(slack) : std::nullopt;
}

void drop_dead_stages(tensor::Program& program) {
  std::vector<bool> is_read(program.tensors.size());
  for (auto stage = program.stages.end(); stage != program.stages.begin();) {
    --stage;
    const tensor::Tensor& written = program.tensors[stage->write.tensor];
    if (written.role == tensor::Role::temporary && !written.is_guard && !is_read[stage->write.tensor]) {
      stage = program.stages.erase(stage);
      continue;
    }
    for (const Access& read : stage->all_reads()) {
      is_read[read.tensor] = true;
    }
  }
}

void flatten_lookups(Access& access, const std::vector<tensor::Tensor>& tensors, std::size_t axes) {
  for (tensor::Index& index : access.indices) {
    for (tensor::Lookup& lookup : index.lookups) {
      lookup.indices = {offset_of(access_of(lookup), tensors[lookup.tensor], axes)};
    }
  }
}

std::vector<std::size_t> axes_of(const tensor::Index& index) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < index.affine.factors.size(); ++axis) {
    if (index.uses(axis)) {
      axes.push_back(axis);
    }
  }
  return axes;
}

} // namespace ridgeline::schedule
