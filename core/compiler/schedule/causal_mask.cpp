// Follows what each temporary holds in the hidden columns. Every row sees one column at least. So where a
// row's maximum is -∞ or NaN, and the hidden columns would hold NaNs in place of zeros, that column holds one
// too, and the sums are NaN either way.
#include "core/compiler/schedule/causal_mask.h"

#include "core/base/integer.h"
#include "core/compiler/rewrite/rewrite.h"
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

namespace ridgeline::schedule {
namespace {

struct Known {
  enum Kind : std::uint8_t {
    anything,
    // In the hidden columns:
    score,   // -∞.
    shifted, // A score less its row's maximum: -∞.
    power,   // Its exponential: 0.
    zero,
    // For a whole row:
    maximum, // Of the scores in `scores`.
    total,   // Of the powers: at least 1.
    share,   // A number over that.
  };
  Kind kind = anything;
  int scores = -1;    // The tensor of a score or a maximum, once it has been stored.
  int dimension = -1; // Of a tensor with hidden columns.
};

class MaskFinder {
public:
  MaskFinder(const std::vector<tensor::Tensor>& tensors, const FusionGroup& group)
      : tensors_(tensors), group_(group) {}

  // Gives false if the stage needs the hidden columns.
  bool follow(const FusedStage& fused) {
    stage_ = &fused.stage;
    member_ = mask_.columns.size();
    mask_.columns.push_back(-1);
    for (const tensor::Access& read : stage_->reads) {
      const int dimension = known_[read.tensor].dimension;
      if (dimension >= 0 && (!set_columns(plain_axis(read.indices[dimension])) ||
                             stage_->axes[columns()].extent != tensors_[read.tensor].shape[dimension])) {
        return false;
      }
    }
    result_ = value_of(stage_->value);
    if (columns() >= 0 && stage_->axes[columns()].reduced) {
      if (!reduce()) {
        return false;
      }
    } else if (stage_->reduction != tensor::Reduction::none) {
      result_ = {};
    }
    for (const tensor::Expr& step : fused.epilogue) {
      result_ = value_of(step);
    }
    return store();
  }

  [[nodiscard]] std::optional<CausalMask> mask() const {
    return has_mask_ ? std::optional(mask_) : std::nullopt;
  }

private:
  [[nodiscard]] int columns() const { return mask_.columns.back(); }

  [[nodiscard]] int plain_axis(const tensor::Index& index) const {
    for (int axis = 0; axis < std::ssize(stage_->axes); ++axis) {
      if (index == tensor::plain_index(axis, stage_->axes.size())) {
        return axis;
      }
    }
    return -1;
  }

  bool set_columns(int axis) {
    if (axis < 0 || (columns() >= 0 && columns() != axis)) {
      return false;
    }
    mask_.columns.back() = axis;
    return true;
  }

  // Whether the hidden columns add nothing.
  bool reduce() {
    const bool is_alone = std::ranges::count(stage_->axes, true, &tensor::Axis::reduced) == 1;
    if (stage_->reduction == tensor::Reduction::max && result_.kind == Known::score) {
      result_ = {is_alone ? Known::maximum : Known::anything, result_.scores};
      return true;
    }
    const bool is_zero = result_.kind == Known::power || result_.kind == Known::zero;
    result_ = {is_alone && result_.kind == Known::power ? Known::total : Known::anything};
    return stage_->reduction == tensor::Reduction::sum && is_zero;
  }

  bool store() {
    const int tensor = stage_->write.tensor;
    if (columns() >= 0 && !stage_->axes[columns()].reduced) {
      const auto& indices = stage_->write.indices;
      const auto plain = std::ranges::find(indices, tensor::plain_index(columns(), stage_->axes.size()));
      if (!group_.locals.contains(tensor) || plain == indices.end()) {
        return false;
      }
      result_.dimension = static_cast<int>(plain - indices.begin());
      result_.scores = tensor;
    } else {
      result_.dimension = -1;
    }
    // A row's figures are matched with its columns only by the shared axes.
    const auto row_elements = [&] {
      std::int64_t count = tensors_[tensor].elements();
      std::ranges::for_each(group_.extents, [&](std::int64_t extent) { count /= extent; });
      return count / (result_.dimension < 0 ? 1 : tensors_[tensor].shape[result_.dimension]);
    };
    result_.kind = row_elements() == 1 ? result_.kind : Known::anything;
    known_[tensor] = result_;
    written_.insert(tensor);
    return true;
  }

  // Whether the comparison holds just where a row sees a column, or, if not `is_seen`, where it does not.
  bool is_mask(const tensor::Expr& test, bool is_seen) {
    const std::optional<tensor::Affine> slack =
        has_mask_ ? std::nullopt : slack_of(test, is_seen, *stage_, tensors_);
    if (!slack) {
      return false;
    }
    const tensor::Affine& room = *slack; // At least 0 where it is seen.
    const std::vector<int>& shared = group_.axes[member_];
    const auto row = std::ranges::find(shared, std::ranges::find(room.factors, 1) - room.factors.begin());
    const auto column = static_cast<int>(std::ranges::find(room.factors, -1) - room.factors.begin());
    if (std::ranges::count(room.factors, 0) + 2 != std::ssize(room.factors) || room.offset < 0 ||
        row == shared.end() || column == std::ssize(room.factors) || std::ranges::count(shared, column) > 0 ||
        stage_->axes[column].reduced) {
      return false;
    }
    mask_.rows = row - shared.begin();
    mask_.shift = room.offset;
    return has_mask_ = set_columns(column);
  }

  Known product(const tensor::Expr& expr) {
    const std::array known{value_of(expr.operands[0]).kind, value_of(expr.operands[1]).kind};
    const bool divides = expr.op == tensor::Op::divide;
    for (std::size_t own = 0; own < (divides ? 1 : 2); ++own) {
      const tensor::Expr& other = expr.operands[1 - own];
      const bool is_scale = other.op == tensor::Op::number && other.number > 0 && std::isfinite(other.number);
      if (known.at(own) == Known::score && is_scale) {
        return {Known::score};
      }
      if (known.at(own) != Known::power && known.at(own) != Known::zero) {
        continue;
      }
      if (is_scale || known.at(1 - own) == (divides ? Known::total : Known::share)) {
        return {Known::zero};
      }
      if (!divides && other.op == tensor::Op::read && other.read >= 0 &&
          !written_.contains(stage_->reads[other.read].tensor)) {
        mask_.factors.emplace_back(member_, stage_->reads[other.read]);
        return {Known::zero};
      }
    }
    const tensor::Expr& first = expr.operands[0];
    return {divides && first.op == tensor::Op::number && std::isfinite(first.number) &&
                    known[1] == Known::total
                ? Known::share
                : Known::anything};
  }

  Known value_of(const tensor::Expr& expr) {
    using tensor::Op;
    const auto is_hidden = [](const tensor::Expr& each) {
      const tensor::Expr& inner = each.op == Op::negate ? each.operands[0] : each;
      return inner.op == Op::number && std::isinf(inner.number) && (inner.number < 0) == (&inner == &each);
    };
    switch (expr.op) {
    case Op::read:
      return expr.read == tensor::result_read ? result_ : known_[stage_->reads[expr.read].tensor];
    case Op::select:
      return {(is_hidden(expr.operands[2]) && is_mask(expr.operands[0], true)) ||
                      (is_hidden(expr.operands[1]) && is_mask(expr.operands[0], false))
                  ? Known::score
                  : Known::anything};
    case Op::subtract: {
      const Known score = value_of(expr.operands[0]);
      const Known top = value_of(expr.operands[1]);
      return {score.kind == Known::score && top.kind == Known::maximum && score.scores >= 0 &&
                      score.scores == top.scores
                  ? Known::shifted
                  : Known::anything};
    }
    case Op::exp:
      return {value_of(expr.operands[0]).kind == Known::shifted ? Known::power : Known::anything};
    case Op::multiply:
    case Op::divide:
      return product(expr);
    default:
      return {};
    }
  }

  const std::vector<tensor::Tensor>& tensors_;
  const FusionGroup& group_;
  CausalMask mask_;
  bool has_mask_ = false;
  std::map<int, Known> known_; // By tensor.
  std::set<int> written_;
  const tensor::Stage* stage_ = nullptr;
  std::size_t member_ = 0;
  Known result_;
};

} // namespace

std::vector<std::int64_t> CausalMask::seen(std::int64_t blocks, std::int64_t block_rows,
                                           std::int64_t count) const {
  std::vector<std::int64_t> counts;
  for (std::int64_t block = 1; block <= blocks; ++block) {
    counts.push_back(std::min(round_up(block * block_rows + shift, granule), count));
  }
  return counts;
}

double CausalMask::seen_share(std::int64_t blocks, std::int64_t block_rows, std::int64_t count) const {
  const std::vector<std::int64_t> counts = seen(blocks, block_rows, count);
  return std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(blocks * count);
}

double hidden_flops(const tensor::Program& program, std::int64_t rows, std::int64_t granule) {
  const std::vector<FusedStage> stages = fuse_stages(program);
  double flops = 0;
  for (const FusionGroup& group : rows > 0 ? find_groups(program, stages) : std::vector<FusionGroup>()) {
    std::optional<CausalMask> mask = find_causal_mask(program.tensors, stages, group);
    for (std::size_t member = 0; mask && member < group.stages.size(); ++member) {
      mask->granule = granule;
      const tensor::Stage& stage = stages[group.stages[member]].stage;
      const std::int64_t block_rows = group.block(rows)[mask->rows];
      if (const std::int64_t blocks = ceil_div(group.extents[mask->rows], block_rows);
          blocks > 1 && mask->columns[member] >= 0) {
        flops += tensor::Program{.tensors = program.tensors, .stages = {stage}}.flops() *
                 (1 - mask->seen_share(blocks, block_rows, stage.axes[mask->columns[member]].extent));
      }
    }
  }
  return flops;
}

std::optional<CausalMask> find_causal_mask(const std::vector<tensor::Tensor>& tensors,
                                           const std::vector<FusedStage>& stages, const FusionGroup& group) {
  MaskFinder finder(tensors, group);
  const bool skips =
      std::ranges::all_of(group.stages, [&](std::size_t stage) { return finder.follow(stages[stage]); });
  return skips ? finder.mask() : std::nullopt;
}

} // namespace ridgeline::schedule
