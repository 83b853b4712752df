// With i = 16*b + u, the terms up to i are those of the blocks before b, and those of block b up to u:
//
//   Total[b] += X[16*b+l]
//   Before[b] += select(c < b, Total[c], 0)                   which is scanned in turn
//   Y[16*b+u] = Before[b] + Σ select(l <= u, X[16*b+l], 0)
//
// So an output costs about 17 terms, in vectors, where a serial scan waits for each addition.
#include "core/base/integer.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr std::int64_t scan_block = 16;
constexpr std::int64_t min_scan_length = 48;

class Scanner {
public:
  Scanner(const tensor::Stage& stage, std::vector<tensor::Tensor>& tensors)
      : stage_(stage), tensors_(tensors) {}

  std::vector<tensor::Stage> rewrite() {
    if (!match()) {
      return {};
    }
    const std::int64_t length = stage_.axes[j_].extent;
    blocks_ = ceil_div(length, scan_block);
    u_ = stage_.axes.size();
    iota_ = static_cast<int>(tensors_.size());
    tensors_.push_back(tensor::iota(std::max(blocks_, scan_block)));
    if (length % scan_block != 0) {
      store_terms();
    }
    tensor::Stage totals = draft(scan_block, 1);
    totals.value = term(totals);
    tensor::Access total = finish(std::move(totals), {i_});

    tensor::Stage earlier = draft(blocks_, 1);
    total.indices.back() = plain(j_);
    earlier.value = masked(earlier, i_, -1, add_read(earlier, total));
    const tensor::Access before = finish(std::move(earlier), {i_});
    if (std::vector<tensor::Stage> shorter = Scanner(stages_.back(), tensors_).rewrite(); !shorter.empty()) {
      stages_.pop_back();
      stages_.insert(stages_.end(), shorter.begin(), shorter.end());
    }

    tensor::Stage within = draft(scan_block, scan_block);
    within.value = masked(within, u_, shift_, term(within));
    const tensor::Access partial = finish(std::move(within), {i_, u_});
    tensor::Stage joined = draft(1, scan_block);
    joined.value = {.op = combining_op(stage_.reduction),
                    .operands = {add_read(joined, partial), add_read(joined, before)}};
    write_output(std::move(joined), length);
    return std::move(stages_);
  }

private:
  bool match() {
    const tensor::Expr& value = stage_.value;
    if (value.op != tensor::Op::select || stage_.reduction == tensor::Reduction::none ||
        std::ranges::count(stage_.axes, true, &tensor::Axis::reduced) != 1) {
      return false;
    }
    nothing_ =
        tensor::number(identity(stage_.reduction, arithmetic_type(value.type)), arithmetic_type(value.type));
    const auto is_nothing = [&](const tensor::Expr& expr) {
      return expr.op == tensor::Op::number && expr.number == nothing_.number;
    };
    const std::size_t taken = is_nothing(value.operands[2]) ? 1 : 2;
    const auto slack = slack_of(value.operands[0], taken == 1, stage_, tensors_);
    if (!slack || !is_nothing(value.operands[3 - taken]) ||
        std::ranges::count(slack->factors, 0) + 2 != std::ssize(slack->factors)) {
      return false;
    }
    i_ = std::ranges::find(slack->factors, 1) - slack->factors.begin();
    j_ = std::ranges::find(slack->factors, -1) - slack->factors.begin();
    shift_ = slack->offset;
    if (std::max(i_, j_) == stage_.axes.size() || !stage_.axes[j_].reduced || (shift_ != 0 && shift_ != -1)) {
      return false;
    }
    terms_ = {.axes = stage_.axes};
    terms_.value = grafted(value.operands[taken], stage_, plain_axes(stage_.axes.size()), terms_);
    return stage_.axes[i_].extent == stage_.axes[j_].extent && stage_.axes[i_].extent >= min_scan_length &&
           !stage_.axes[i_].is_ranged() && !stage_.axes[j_].is_ranged() &&
           std::ranges::none_of(terms_.reads, [&](const tensor::Access& read) {
             return read.uses(i_) || tensors_[read.tensor].pattern;
           });
  }

  [[nodiscard]] tensor::Index plain(std::size_t axis) const { return tensor::plain_index(axis, u_ + 1); }

  // In it, i counts blocks.
  [[nodiscard]] tensor::Stage draft(std::int64_t terms, std::int64_t within) const {
    tensor::Stage stage{.axes = stage_.axes};
    stage.axes[i_].extent = blocks_;
    stage.axes[j_].extent = terms;
    stage.axes.push_back({stage_.axes[i_].name + "_within", within});
    return stage;
  }

  // Its temporary has the other output axes, and then these.
  tensor::Access finish(tensor::Stage stage, const std::vector<std::size_t>& last) {
    std::vector<std::size_t> dimensions;
    for (std::size_t axis = 0; axis < stage_.axes.size(); ++axis) {
      if (axis != i_ && axis != j_) {
        dimensions.push_back(axis);
      }
    }
    dimensions.insert(dimensions.end(), last.begin(), last.end());
    const bool reduces = stage.axes[j_].extent > 1 && last.front() != j_;
    const std::int64_t terms = stage.axes[j_].extent;
    tensor::Access written = write_temporary(stage, tensors_, stage_.write.tensor, dimensions);
    // Even a term that does not move along j counts once for each value.
    stage.axes[j_] = {stage_.axes[j_].name, terms, reduces};
    stage.reduction = reduces ? stage_.reduction : tensor::Reduction::none;
    stages_.push_back(std::move(stage));
    return written;
  }

  // The last block then reads padding, which adds nothing.
  void store_terms() {
    tensor::Stage stage = terms_;
    stage.axes[i_].extent = 1;
    const tensor::Access stored = finish(std::move(stage), {j_});
    tensors_.back().padding = static_cast<double>(nothing_.number);
    terms_.reads = {stored};
    terms_.value = {.op = tensor::Op::read};
  }

  // The stage's axes, where `axis` becomes 16*i + `within`.
  [[nodiscard]] std::vector<tensor::Affine> blocked_axes(std::size_t axis, std::size_t within) const {
    std::vector<tensor::Affine> axes;
    for (std::size_t each = 0; each < u_; ++each) {
      axes.push_back(plain(each == axis ? within : each).affine);
    }
    axes[axis].factors[i_] = scan_block;
    return axes;
  }

  tensor::Expr term(tensor::Stage& stage) const {
    return grafted(terms_.value, terms_, blocked_axes(j_, j_), stage);
  }

  // The value where j <= `axis` + `shift`.
  tensor::Expr masked(tensor::Stage& stage, std::size_t axis, std::int64_t shift, tensor::Expr value) const {
    const tensor::Expr test{
        .op = shift == 0 ? tensor::Op::less_equal : tensor::Op::less,
        .operands = {add_read(stage, {iota_, {plain(j_)}}), add_read(stage, {iota_, {plain(axis)}})}};
    return {.op = tensor::Op::select, .operands = {test, std::move(value), nothing_}};
  }

  void write_output(tensor::Stage joined, std::int64_t length) {
    if (length % scan_block == 0) {
      joined.axes[j_].reduced = false;
      joined.write = substituted(stage_.write, blocked_axes(i_, u_), u_ + 1);
      stages_.push_back(std::move(joined));
      return;
    }
    tensor::Access whole = finish(std::move(joined), {i_, u_});
    tensor::Tensor& padded = tensors_.back();
    padded.shape.pop_back();
    padded.sizes.pop_back();
    padded.shape.back() *= scan_block;
    whole.indices.pop_back();
    stages_.back().write = whole;
    stages_.back().write.indices.back().affine = blocked_axes(i_, u_)[i_];

    tensor::Stage cut{.axes = stage_.axes, .write = stage_.write};
    cut.axes[j_] = {stage_.axes[j_].name};
    for_each_affine(whole, [](tensor::Affine& affine) { affine.factors.pop_back(); });
    cut.value = add_read(cut, whole);
    stages_.push_back(std::move(cut));
  }

  const tensor::Stage stage_;
  std::vector<tensor::Tensor>& tensors_;
  std::vector<tensor::Stage> stages_;
  tensor::Stage terms_;  // What is reduced, without its mask.
  tensor::Expr nothing_; // The term that leaves the reduction as it is.
  std::size_t i_ = 0;
  std::size_t j_ = 0;
  std::size_t u_ = 0;
  std::int64_t shift_ = 0;
  std::int64_t blocks_ = 1;
  int iota_ = 0;
};

} // namespace

std::optional<tensor::Program> scanned(const tensor::Program& program) {
  return rewrite_stages(program, [](const tensor::Stage& stage, std::vector<tensor::Tensor>& tensors) {
    return Scanner(stage, tensors).rewrite();
  });
}

} // namespace ridgeline::schedule
