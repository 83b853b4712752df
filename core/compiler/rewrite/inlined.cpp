// The reader takes over the axes of the stage that it inlines, so its addresses stay linear:
//
//   Weight[n,32*g+j] = W[n,g,j] * Scale[n,g]; Y[m,n] += X[m,k] * Weight[n,k]
//   Y[m,n] += X[m,32*g+j] * (W[n,g,j] * Scale[n,g])
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

// A prologue is computed again for each tile that reads it.
constexpr int max_prologue_operations = 16;

int prologue_cost(const tensor::Expr& expr) {
  int cost = needs_real(expr.op) ? max_prologue_operations : expr.operands.empty() ? 0 : 1;
  for (const tensor::Expr& operand : expr.operands) {
    cost += prologue_cost(operand);
  }
  return cost;
}

// It works on inputs, or on temporaries much smaller than its own. Others can take it as their epilogue.
bool is_prologue(const tensor::Stage& stage, const std::vector<tensor::Tensor>& tensors) {
  const tensor::Tensor& written = tensors[stage.write.tensor];
  return stage.reduction == tensor::Reduction::none && written.role == tensor::Role::temporary &&
         !written.is_guard && arithmetic_type(written.type) == arithmetic_type(stage.value.type) &&
         holds_all(written.type, stage.value.type) && prologue_cost(stage.value) <= max_prologue_operations &&
         std::ranges::all_of(stage.reads, [&](const tensor::Access& read) {
           const tensor::Tensor& source = tensors[read.tensor];
           return read.is_affine() && !source.pattern && !is_padded(read, source, stage.axes) &&
                  (source.role == tensor::Role::input || source.is_iota
                       ? source.elements() <= 2 * written.elements()
                       : 2 * source.elements() <= written.elements());
         });
}

// Gives the reader with the producer's formula in it, if it reads the whole result by plain indices.
std::optional<tensor::Stage> with_prologue(const tensor::Stage& reader, const tensor::Stage& producer,
                                           const std::vector<tensor::Tensor>& tensors) {
  const int temporary = producer.write.tensor;
  const tensor::Access read = *std::ranges::find(reader.reads, temporary, &tensor::Access::tensor);
  if (std::ranges::any_of(reader.reads, [&](const tensor::Access& other) {
        return (other.tensor == temporary && other != read) || tensors[other.tensor].pattern;
      })) {
    return std::nullopt;
  }
  tensor::Stage result{.axes = reader.axes, .reduction = reader.reduction};
  const std::size_t max_axes = reader.axes.size() + producer.axes.size();
  std::vector<tensor::Affine> own; // The reader's axes in terms of the result's, and then the producer's.
  for (std::size_t axis = 0; axis < reader.axes.size(); ++axis) {
    own.push_back(tensor::plain_index(axis, max_axes).affine);
  }
  std::vector<tensor::Affine> theirs(producer.axes.size());
  std::vector<bool> is_taken(reader.axes.size());
  for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
    const std::vector<std::size_t> used = axes_of(read.indices[dim]);
    if (used.size() != 1 || is_taken[used[0]] ||
        read.indices[dim] != tensor::plain_index(used[0], reader.axes.size()) ||
        reader.axes[used[0]].extent != tensors[temporary].shape[dim]) {
      return std::nullopt;
    }
    const std::size_t axis = used[0];
    is_taken[axis] = true;
    const std::vector<std::size_t> digits = axes_of(producer.write.indices[dim]);
    if (digits.size() == 1) {
      theirs[digits[0]] = own[axis];
      continue;
    }
    own[axis].factors[axis] = 0;
    result.axes[axis].extent = 1;
    for (const std::size_t digit : digits) {
      theirs[digit] = tensor::plain_index(result.axes.size(), max_axes).affine;
      own[axis].factors[result.axes.size()] = producer.write.indices[dim].affine.factors[digit];
      result.axes.push_back({reader.axes[axis].name + "." + producer.axes[digit].name,
                             producer.axes[digit].extent, reader.axes[axis].reduced});
    }
  }
  for (std::vector<tensor::Affine>* list : {&own, &theirs}) {
    std::ranges::for_each(*list, [&](tensor::Affine& affine) { affine.factors.resize(result.axes.size()); });
  }
  result.write = substituted(reader.write, own, result.axes.size());
  const std::function<tensor::Expr(tensor::Expr)> rebuilt = [&](tensor::Expr expr) {
    if (expr.op == tensor::Op::read) {
      return reader.reads[expr.read] == read ? grafted(producer.value, producer, theirs, result)
                                             : grafted(expr, reader, own, result);
    }
    std::ranges::transform(expr.operands, expr.operands.begin(), rebuilt);
    return expr;
  };
  result.value = rebuilt(reader.value);
  return result;
}

} // namespace

std::optional<tensor::Program> inlined(const tensor::Program& program) {
  tensor::Program result = program;
  bool has_changed = false;
  for (std::size_t position = 0; position < result.stages.size(); ++position) {
    const tensor::Stage producer = result.stages[position];
    std::vector<tensor::Stage> stages = result.stages;
    bool fits = is_prologue(producer, result.tensors);
    bool feeds_reduction = false;
    for (tensor::Stage& reader : stages) {
      if (fits &&
          std::ranges::count(reader.all_reads(), producer.write.tensor, &tensor::Access::tensor) > 0) {
        const auto fused =
            reader.lookups().empty() ? with_prologue(reader, producer, result.tensors) : std::nullopt;
        fits = fused.has_value();
        feeds_reduction = feeds_reduction || reader.reduction != tensor::Reduction::none;
        reader = fused.value_or(reader);
      }
    }
    if (fits && feeds_reduction) {
      result.stages = std::move(stages);
      has_changed = true;
    }
  }
  drop_dead_stages(result);
  return has_changed ? std::optional(std::move(result)) : std::nullopt;
}

} // namespace ridgeline::schedule
