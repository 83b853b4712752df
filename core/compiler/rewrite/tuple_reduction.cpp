#include "core/compiler/rewrite/tuple_reduction.h"

#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Expr;
using tensor::Op;
using tensor::Reduction;
using tensor::Stage;

// Each may double a follower's formula.
constexpr int max_inlined_stages = 12;

std::optional<std::size_t> only_reduced_axis(const Stage& stage) {
  const auto is_long = [](const tensor::Axis& axis) { return axis.reduced && axis.extent > 1; };
  return std::ranges::count_if(stage.axes, is_long) == 1
             ? std::optional<std::size_t>(std::ranges::find_if(stage.axes, is_long) - stage.axes.begin())
             : std::nullopt;
}

// The producer's axes as indices of the stage that makes `read`. The reduced ones are 0.
std::vector<tensor::Affine> axes_at(const Stage& producer, const Access& read) {
  std::vector<tensor::Affine> axes(producer.axes.size());
  for (std::size_t dim = 0; dim < read.indices.size(); ++dim) {
    for (const std::size_t axis : axes_of(producer.write.indices[dim])) {
      axes[axis] = read.indices[dim].affine;
    }
  }
  return axes;
}

class FollowerMatcher {
public:
  FollowerMatcher(const tensor::Program& program, const TupleReduction& tuple)
      : program_(program), tuple_(tuple), leader_(program.stages[tuple.leader]) {}

  std::optional<Follower> match(std::size_t position) {
    const Stage& stage = program_.stages[position];
    const std::optional<std::size_t> along = only_reduced_axis(stage);
    if (!along || stage.axes[*along].extent != leader_.axes[tuple_.along].extent ||
        !stage.lookups().empty()) {
      return std::nullopt;
    }
    found_ = {.position = position, .stage = stage, .along = *along};
    const Expr value = expanded(stage.value);
    found_.stage.value = value;
    const auto lead = std::ranges::find(found_.stage.reads, leader_.write.tensor, &Access::tensor);
    if (lead == found_.stage.reads.end() || lead->uses(*along) ||
        plain_producer(program_, *lead, found_.stage) == nullptr) {
      return std::nullopt;
    }
    found_.lead = *lead;
    lead_ = static_cast<int>(lead - found_.stage.reads.begin());
    std::vector<tensor::Affine> axes = axes_at(leader_, found_.lead);
    axes[tuple_.along] = tensor::plain_index(*along, stage.axes.size()).affine;
    found_.term = grafted(leader_.value, leader_, axes, found_.stage);
    const bool matches = stage.reduction != Reduction::sum     ? match_position(value)
                         : leader_.reduction == Reduction::sum ? match_squares(value)
                                                               : match_exponential(value);
    return matches ? std::optional(found_) : std::nullopt;
  }

private:
  Expr expanded(Expr expr) {
    if (expr.op == Op::read) {
      const Access read = found_.stage.reads[expr.read];
      const Stage* producer =
          tuple_.is_dependent[read.tensor] ? plain_producer(program_, read, found_.stage) : nullptr;
      return producer != nullptr && producer->reduction == Reduction::none && ++inlined_ <= max_inlined_stages
                 ? expanded(grafted(producer->value, *producer, axes_at(*producer, read), found_.stage))
                 : expr;
    }
    for (Expr& operand : expr.operands) {
      operand = expanded(std::move(operand));
    }
    return expr;
  }

  template <typename Test>
  [[nodiscard]] bool any_read(const Expr& expr, Test test) const {
    return expr.op == Op::read
               ? test(found_.stage.reads[expr.read])
               : std::ranges::any_of(expr.operands, [&](const Expr& each) { return any_read(each, test); });
  }

  [[nodiscard]] bool is_dependent(const Expr& expr) const {
    return any_read(expr, [&](const Access& read) -> bool { return tuple_.is_dependent[read.tensor]; });
  }

  [[nodiscard]] bool is_lead(const Expr& expr) const { return expr.op == Op::read && expr.read == lead_; }

  bool match_position(const Expr& value) {
    if (leader_.reduction == Reduction::sum || found_.stage.reduction == Reduction::product ||
        value.op != Op::select || value.operands[0].op != Op::equal) {
      return false;
    }
    const std::vector<Expr>& sides = value.operands[0].operands;
    found_.kind = Follower::Kind::position;
    found_.others = {value.operands[1], value.operands[2]};
    return ((sides[0] == found_.term && is_lead(sides[1])) ||
            (sides[1] == found_.term && is_lead(sides[0]))) &&
           !is_dependent(value.operands[1]) && value.operands[2].op == Op::number;
  }

  bool match_squares(const Expr& value) {
    if (!is_real(found_.term.type) || value.op != Op::multiply || value.operands[0] != value.operands[1] ||
        value.operands[0].op != Op::subtract || value.operands[0].operands[0] != found_.term) {
      return false;
    }
    const Expr& centre = found_.centre = value.operands[0].operands[1];
    found_.kind = Follower::Kind::squares;
    return (centre.op == Op::divide || centre.op == Op::multiply) && is_lead(centre.operands[0]) &&
           centre.operands[1].op == Op::number;
  }

  bool match_exponential(const Expr& value) {
    found_.kind = Follower::Kind::exponential;
    return leader_.reduction == Reduction::max && is_real(found_.term.type) &&
           sort_factors(value, Op::multiply) && exponentials_ == 1 && found_.others.size() <= 1;
  }

  bool sort_factors(const Expr& expr, Op op) {
    if (!any_read(expr, [&](const Access& read) { return read.uses(found_.along); })) {
      found_.row_factors.push_back({op, expr});
      return true;
    }
    if (op == Op::divide) {
      return false;
    }
    if (expr.op == Op::multiply || expr.op == Op::divide) {
      return sort_factors(expr.operands[0], Op::multiply) && sort_factors(expr.operands[1], expr.op);
    }
    if (!is_dependent(expr)) {
      found_.others.push_back(expr);
      return true;
    }
    ++exponentials_;
    return expr.op == Op::exp && expr.operands[0].op == Op::subtract &&
           expr.operands[0].operands[0] == found_.term && is_lead(expr.operands[0].operands[1]);
  }

  const tensor::Program& program_;
  const TupleReduction& tuple_;
  const Stage& leader_;
  Follower found_;
  int lead_ = 0; // Its position among the reads.
  int inlined_ = 0;
  int exponentials_ = 0;
};

} // namespace

const Stage* plain_producer(const tensor::Program& program, const Access& read, const Stage& reader) {
  const auto producer =
      std::ranges::find(program.stages, read.tensor, [](const Stage& stage) { return stage.write.tensor; });
  const tensor::Tensor& tensor = program.tensors[read.tensor];
  const auto is_plain = [&](const tensor::Index& index) {
    const std::vector<std::size_t> axes = axes_of(index);
    return axes.empty() || index == tensor::plain_index(axes.front(), producer->axes.size());
  };
  // A narrower tensor would round what a rewrite keeps whole.
  return producer != program.stages.end() && read.is_affine() && !is_padded(read, tensor, reader.axes) &&
                 tensor.type == arithmetic_type(producer->value.type) && producer->lookups().empty() &&
                 std::ranges::all_of(producer->write.indices, is_plain)
             ? &*producer
             : nullptr;
}

std::optional<TupleReduction> find_tuple_reduction(const tensor::Program& program, std::size_t leader) {
  const Stage& stage = program.stages[leader];
  const std::optional<std::size_t> along = only_reduced_axis(stage);
  if (!along || stage.reduction == Reduction::product) {
    return std::nullopt;
  }
  TupleReduction tuple{
      .leader = leader, .along = *along, .is_dependent = std::vector<bool>(program.tensors.size())};
  tuple.is_dependent[stage.write.tensor] = true;
  for (std::size_t position = leader + 1; position < program.stages.size(); ++position) {
    const Stage& later = program.stages[position];
    if (std::ranges::any_of(later.all_reads(),
                            [&](const Access& read) -> bool { return tuple.is_dependent[read.tensor]; })) {
      tuple.is_dependent[later.write.tensor] = true;
      if (std::optional<Follower> follower = FollowerMatcher(program, tuple).match(position)) {
        tuple.followers.push_back(std::move(*follower));
      }
    }
  }
  return tuple.followers.empty() ? std::nullopt : std::optional(std::move(tuple));
}

} // namespace ridgeline::schedule
