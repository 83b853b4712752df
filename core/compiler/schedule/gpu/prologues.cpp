#include "core/compiler/schedule/gpu/prologues.h"

#include <algorithm>
#include <optional>

namespace ridgeline::schedule::gpu {
namespace {

using tensor::Expr;
using Indices = std::vector<tensor::Index>;

// A formula is repeated wherever its value is used, so a long chain of stages could grow without bound.
constexpr std::size_t max_prologue_nodes = 128;

std::size_t count_nodes(const Expr& expr) {
  std::size_t count = 1;
  for (const Expr& operand : expr.operands) {
    count += count_nodes(operand);
  }
  return count;
}

// An elementwise stage as one formula of tensors in memory.
std::optional<Expr> whole_formula(const FusedStage& fused, const Prologues& prologues) {
  const FusedStage whole = expanded(fused, prologues);
  std::vector<Expr> steps{whole.stage.value};
  steps.insert(steps.end(), whole.epilogue.begin(), whole.epilogue.end());
  Expr result;
  for (Expr& step : steps) {
    for_each_read(step, [&](Expr& read) {
      if (read.read == tensor::result_read) {
        read = result;
      }
    });
    result = std::move(step);
    if (count_nodes(result) > max_prologue_nodes) {
      return std::nullopt;
    }
  }
  return result;
}

void add_scaled(tensor::Index& sum, const tensor::Index& index, std::int64_t factor) {
  if (factor == 0) {
    return;
  }
  sum.affine.offset += factor * index.affine.offset;
  for (std::size_t axis = 0; axis < sum.affine.factors.size(); ++axis) {
    sum.affine.factors[axis] += factor * index.affine.factors[axis];
  }
  for (tensor::Quotient quotient : index.quotients) {
    quotient.factor *= factor;
    sum.quotients.push_back(std::move(quotient));
  }
}

// Rewrites a producer's indices in its consumer's axes.
class Substitution {
public:
  // `values` has an index for each of the producer's axes.
  Substitution(Indices values, std::size_t axes) : values_(std::move(values)), axes_(axes) {}

  // Empty if a tensor::Index cannot express the result.
  [[nodiscard]] std::optional<tensor::Index> of(const tensor::Index& index) const {
    tensor::Index result = of(index.affine);
    for (const tensor::Quotient& quotient : index.quotients) {
      if (!add_quotient(result, quotient)) {
        return std::nullopt;
      }
    }
    for (tensor::Lookup lookup : index.lookups) {
      for (tensor::Affine& place : lookup.indices) {
        const tensor::Index moved = of(place);
        if (!moved.is_affine()) {
          return std::nullopt;
        }
        place = moved.affine;
      }
      result.lookups.push_back(std::move(lookup));
    }
    return result;
  }

private:
  [[nodiscard]] tensor::Index zero() const { return {{std::vector<std::int64_t>(axes_)}}; }

  [[nodiscard]] tensor::Index of(const tensor::Affine& affine) const {
    tensor::Index sum = zero();
    sum.affine.offset = affine.offset;
    for (std::size_t axis = 0; axis < values_.size(); ++axis) {
      add_scaled(sum, values_[axis], affine.factors[axis]);
    }
    return sum;
  }

  // (x + y/a) / d is (a*x + y) / (a*d), and a remainder is what that leaves.
  bool add_quotient(tensor::Index& sum, const tensor::Quotient& quotient) const {
    const tensor::Index dividend = of(quotient.of);
    if (dividend.is_affine()) {
      sum.quotients.push_back({dividend.affine, quotient.divisor, quotient.remainder, quotient.factor});
      return true;
    }
    const tensor::Quotient& inner = dividend.quotients.front();
    if (dividend.quotients.size() > 1 || inner.remainder || inner.factor != 1) {
      return false;
    }
    tensor::Index whole{inner.of};
    add_scaled(whole, {dividend.affine}, inner.divisor);
    add_scaled(sum, dividend, quotient.remainder ? quotient.factor : 0);
    sum.quotients.push_back({whole.affine, inner.divisor * quotient.divisor, false,
                             quotient.factor * (quotient.remainder ? -quotient.divisor : 1)});
    return true;
  }

  Indices values_;
  std::size_t axes_;
};

// The point of the producer that writes the element of `read`. Each index of its write must be a number whose
// digits are axes, as 32*g+j is.
std::optional<Indices> point_written(const tensor::Stage& producer, const tensor::Access& read,
                                     std::size_t axes) {
  Indices values(producer.axes.size(), {{std::vector<std::int64_t>(axes)}});
  const tensor::Affine number = tensor::plain_index(0, 1).affine;
  for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
    const tensor::Index& written = producer.write.indices[dim];
    if (!written.is_affine() || written.affine.offset != 0) {
      return std::nullopt;
    }
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
      const std::int64_t unit = written.affine.factors[axis];
      const std::int64_t radix = producer.axes[axis].extent;
      if (unit == 0 || radix == 1) {
        continue;
      }
      const bool is_top = unit * radix > range_of(written, producer.axes).high;
      tensor::Index digit{.affine = {{unit == 1 && is_top ? 1 : 0}}};
      if (unit > 1) {
        digit.quotients.push_back({number, unit});
      }
      if (!is_top) {
        digit.quotients.push_back({number, unit * radix, unit == 1, unit == 1 ? 1 : -radix});
      }
      const std::optional<tensor::Index> value = Substitution({read.indices[dim]}, axes).of(digit);
      if (!value) {
        return std::nullopt;
      }
      values[axis] = *value;
    }
  }
  return values;
}

// Gives one of the consumer's own reads its prologue, unless that cannot be done.
bool add_prologue(const tensor::Program& program, const tensor::Stage& producer, const Prologues& its_own,
                  Expr formula, tensor::Stage& consumer, Prologues& prologues, int position) {
  const tensor::Access read = consumer.reads[position];
  const std::optional<Indices> point = point_written(producer, read, consumer.axes.size());
  // A lookup counts as padded.
  if (!point || is_padded(read, program.tensors[read.tensor], consumer.axes)) {
    return false;
  }
  const Substitution substitution(*point, consumer.axes.size());
  bool is_expressible = true;
  for_each_read(formula, [&](Expr& node) {
    tensor::Access part = producer.reads[node.read];
    const bool stays_inside =
        its_own.inside.contains(node.read) || !is_padded(part, program.tensors[part.tensor], producer.axes);
    for (tensor::Index& index : part.indices) {
      const std::optional<tensor::Index> moved = substitution.of(index);
      is_expressible = is_expressible && moved && !program.tensors[part.tensor].pattern;
      index = moved.value_or(index);
    }
    const auto known =
        std::find(consumer.reads.begin() + static_cast<int>(prologues.own_reads), consumer.reads.end(), part);
    node.read = static_cast<int>(known - consumer.reads.begin());
    if (stays_inside) {
      prologues.inside.insert(node.read);
    }
    if (known == consumer.reads.end()) {
      consumer.reads.push_back(std::move(part));
    }
  });
  prologues.of_read[position] = std::move(formula);
  return is_expressible;
}

// Stages are inlined from first to last, so no prologue reads this one's result yet.
std::optional<StageList> without_stage(const tensor::Program& program, const StageList& stages,
                                       std::size_t position) {
  const tensor::Stage& producer = stages.fused[position].stage;
  const tensor::Tensor& result = program.tensors[producer.write.tensor];
  if (producer.reduction != tensor::Reduction::none || result.role != tensor::Role::temporary ||
      result.is_guard) {
    return std::nullopt;
  }
  const std::optional<Expr> formula = whole_formula(stages.fused[position], stages.prologues[position]);
  if (!formula || arithmetic_type(formula->type) != arithmetic_type(result.type) ||
      !holds_all(result.type, formula->type)) {
    return std::nullopt;
  }
  StageList rest = stages;
  for (std::size_t later = position + 1; later < rest.fused.size(); ++later) {
    tensor::Stage& consumer = rest.fused[later].stage;
    if (std::ranges::count(consumer.lookups(), producer.write.tensor, &tensor::Lookup::tensor) > 0) {
      return std::nullopt;
    }
    for (int read = 0; read < static_cast<int>(rest.prologues[later].own_reads); ++read) {
      if (consumer.reads[read].tensor == producer.write.tensor &&
          !add_prologue(program, producer, stages.prologues[position], *formula, consumer,
                        rest.prologues[later], read)) {
        return std::nullopt;
      }
    }
  }
  rest.fused.erase(rest.fused.begin() + static_cast<int>(position));
  rest.prologues.erase(rest.prologues.begin() + static_cast<int>(position));
  return rest;
}

} // namespace

FusedStage expanded(FusedStage fused, const Prologues& prologues) {
  const auto expand = [&](Expr& formula) {
    for_each_read(formula, [&](Expr& read) {
      if (const auto prologue = prologues.of_read.find(read.read); prologue != prologues.of_read.end()) {
        read = prologue->second;
      }
    });
  };
  expand(fused.stage.value);
  std::ranges::for_each(fused.epilogue, expand);
  return fused;
}

StageList stages_of(const tensor::Program& program) {
  StageList stages{fuse_stages(program, Mixing::forbidden)};
  for (const FusedStage& fused : stages.fused) {
    stages.prologues.push_back({fused.stage.reads.size()});
  }
  return stages;
}

StageList with_prologues(const tensor::Program& program, StageList stages) {
  for (std::size_t position = 0; position < stages.fused.size();) {
    if (std::optional<StageList> fewer = without_stage(program, stages, position)) {
      stages = std::move(*fewer);
    } else {
      ++position;
    }
  }
  return stages;
}

} // namespace ridgeline::schedule::gpu
