// A dot-product instruction multiplies the elements within two words and adds them up. So each factor is
// packed along one reduced axis, and the sum runs over words. Tiles and panels then treat a word as any
// 32-bit element.
//
// With zero points, Σ(a - za)(b - zb) = Σab - zb·Σa - za·Σb + terms·za·zb, and all of it is exact modulo 2³².
//
// Winograd's inner product halves the multiplications: a·b + a'·b' = (a + b')(a' + b) - a·a' - b·b', where
// the last two terms belong to one factor each. `crossed` applies it to pairs of words.
#include "core/base/integer.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <array>
#include <utility>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Expr;
using tensor::Op;
using tensor::Shifted;
using tensor::Stage;

constexpr std::int64_t ones = 0x01010101;
constexpr std::int64_t both_halves = 0x00010001;

Expr whole(std::int64_t number) {
  return tensor::number(static_cast<std::int32_t>(number), Type::i32);
}

// These two leave the types to assign_types.
Expr read_of(std::int64_t position) {
  return {.op = Op::read, .read = static_cast<int>(position)};
}

Expr applied(Op op, Expr a, Expr b) {
  return {.op = op, .operands = {std::move(a), std::move(b)}};
}

class Dotter {
public:
  Dotter(Stage stage, std::vector<tensor::Tensor>& tensors, std::vector<Shifted> factors, Words words)
      : stage_(std::move(stage)), tensors_(tensors), factors_(std::move(factors)),
        is_bf16_(type_of(0) == Type::bf16), widens_(words != Words::native),
        is_crossed_(words == Words::crossed), per_word_(is_bf16_ || widens_ ? 2 : 4),
        per_step_(is_crossed_ ? 4 : per_word_) {}

  std::vector<Stage> rewrite() {
    const std::optional<std::size_t> axis = packed_axis();
    if (!axis || (widens_ && is_bf16_)) {
      return {};
    }
    if (is_crossed_) {
      stages_.push_back(crossed(*axis));
      return std::move(stages_);
    }
    if (widens_) {
      stage_.reads = {pack(factors_[0].read, *axis, -factors_[0].zero),
                      pack(factors_[1].read, *axis, -factors_[1].zero)};
      stage_.axes[*axis].extent = ceil_div(stage_.axes[*axis].extent, per_word_);
      stage_.value = applied(Op::dot_shorts, read_of(0), read_of(1));
      stages_.push_back(stage_);
      return std::move(stages_);
    }
    // The instruction wants unsigned bytes and then signed ones. Where both have one sign, the second changes
    // it unless only the first is constant.
    const auto is_constant = [&](int i) { return tensors_[factors_[i].read.tensor].constant; };
    const int changed = is_constant(0) && !is_constant(1) ? 0 : 1;
    std::array<std::int64_t, 2> shifts{};
    if (!is_bf16_ && type_of(0) == type_of(1)) {
      shifts[changed] = type_of(0) == Type::u8 ? -128 : 128;
    }
    const bool is_swapped = !is_bf16_ && (type_of(0) == Type::i8) == (shifts[0] == 0);
    for (const int i : {0, 1}) {
      factors_[i] = {pack(factors_[i].read, *axis, shifts[i]), factors_[i].zero + shifts[i]};
    }
    if (is_swapped) {
      std::swap(factors_[0], factors_[1]);
    }
    stage_.axes[*axis].extent = ceil_div(stage_.axes[*axis].extent, per_word_);
    stage_.reads = {factors_[0].read, factors_[1].read};
    stage_.value = applied(is_bf16_ ? Op::dot_bf16 : Op::dot_bytes, read_of(0), read_of(1));
    stages_.push_back(factors_[0].zero == 0 && factors_[1].zero == 0 ? stage_ : with_zero_points());
    return std::move(stages_);
  }

private:
  [[nodiscard]] Type type_of(int factor) const { return tensors_[factors_[factor].read.tensor].type; }

  // Whether whole words cover what a factor reads along the axis, with only its zero point to fill the last.
  [[nodiscard]] bool can_pack(const Shifted& factor, std::size_t axis) const {
    const tensor::Tensor& tensor = tensors_[factor.read.tensor];
    int uses = 0;
    for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
      const tensor::Index& index = factor.read.indices[dim];
      if (!index.is_affine()) {
        return false;
      }
      if (!index.uses(axis)) {
        continue;
      }
      ++uses;
      const auto is_uneven = [&](std::int64_t step) { return step % per_step_ != 0; };
      const std::int64_t extent = stage_.axes[axis].extent;
      const bool is_filled = index == tensor::plain_index(axis, stage_.axes.size()) &&
                             tensor.shape[dim] == extent &&
                             tensor.padding == static_cast<double>(factor.zero);
      if (index.affine.factors[axis] != 1 || is_uneven(index.affine.offset) ||
          std::ranges::count_if(index.affine.factors, is_uneven) > 1 || (is_uneven(extent) && !is_filled)) {
        return false;
      }
    }
    return uses == 1;
  }

  [[nodiscard]] std::optional<std::size_t> packed_axis() const {
    const auto fits_short = [](const Shifted& factor) { return std::abs(factor.zero) < 1 << 12; };
    const bool are_packable = is_bf16_ ? type_of(1) == Type::bf16
                                       : is_byte(type_of(0)) && is_byte(type_of(1)) &&
                                             (!widens_ || std::ranges::all_of(factors_, fits_short));
    std::optional<std::size_t> best;
    for (std::size_t axis = 0; are_packable && axis < stage_.axes.size(); ++axis) {
      if (stage_.axes[axis].reduced && stage_.axes[axis].extent > (best ? stage_.axes[*best].extent : 1) &&
          can_pack(factors_[0], axis) && can_pack(factors_[1], axis)) {
        best = axis;
      }
    }
    return best;
  }

  // Gives the read of the words. `shift` is added to each byte.
  Access pack(Access read, std::size_t axis, std::int64_t shift) {
    const tensor::Tensor source = tensors_[read.tensor];
    const std::size_t rank = source.shape.size();
    const std::size_t packed =
        std::ranges::find_if(read.indices, [&](const tensor::Index& index) { return index.uses(axis); }) -
        read.indices.begin();
    Stage copy;
    Access element{.tensor = read.tensor};
    std::vector<std::size_t> dimensions;
    for (std::size_t dim = 0; dim < rank; ++dim) {
      copy.axes.push_back({"d" + std::to_string(dim),
                           ceil_div(source.shape[dim], dim == packed ? per_word_ : 1), false,
                           source.sizes.empty() ? -1 : source.sizes[dim]});
      element.indices.push_back(tensor::plain_index(dim, rank));
      dimensions.push_back(dim);
    }
    element.indices[packed].affine.factors[packed] = per_word_;
    for (std::int64_t i = 0; i < per_word_; ++i) {
      element.indices[packed].affine.offset = per_word_ - 1 - i;
      copy.reads.push_back(element);
      Expr value = shift == 0 ? read_of(i) : applied(Op::add, read_of(i), whole(shift));
      copy.value = i == 0 ? value
                   : widens_
                       ? applied(Op::add, is_crossed_ ? value : applied(Op::bit_and, value, whole(0xffff)),
                                 applied(Op::multiply, copy.value, whole(0x10000)))
                       : applied(is_bf16_ ? Op::join_bf16 : Op::join_bytes, value, copy.value);
    }
    const int words = write_temporary(copy, tensors_, stage_.write.tensor, dimensions).tensor;
    const std::int64_t padding = static_cast<std::int64_t>(source.padding) + shift;
    tensors_[words].padding = static_cast<std::int32_t>(
        widens_ ? (is_crossed_ ? padding : padding & 0xffff) * both_halves : (padding & 0xff) * ones);
    if (!widens_ && source.role == tensor::Role::input && !source.constant && !source.pattern && shift == 0 &&
        source.strides()[packed] == 1 && source.shape[packed] % per_word_ == 0) {
      tensors_[words].view_of = read.tensor;
    } else {
      stages_.push_back(std::move(copy));
    }
    tensor::Affine& index = read.indices[packed].affine;
    index.offset /= per_word_;
    for (std::int64_t& step : index.factors) {
      step /= per_word_;
    }
    index.factors[axis] = 1;
    read.tensor = words;
    return read;
  }

  // Writes a stage to a temporary over the output axes that it uses, in the output's order.
  Access add_stage(Stage stage) {
    const tensor::Affine output = offset_of(stage_.write, tensors_[stage_.write.tensor], stage.axes.size());
    std::vector<std::size_t> dimensions;
    for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
      if (!stage.axes[axis].reduced &&
          std::ranges::any_of(stage.reads, [&](const Access& read) { return read.uses(axis); })) {
        dimensions.push_back(axis);
      }
    }
    std::ranges::stable_sort(dimensions, std::greater(),
                             [&](std::size_t axis) { return output.factors[axis]; });
    Access written = write_temporary(stage, tensors_, stage_.write.tensor, dimensions);
    stages_.push_back(std::move(stage));
    return written;
  }

  // The terms that a stage with these reads would lose, since they do not use the axes.
  [[nodiscard]] std::int64_t repeats(const std::vector<Access>& reads) const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < stage_.axes.size(); ++axis) {
      const bool is_read = std::ranges::any_of(reads, [&](const Access& read) { return read.uses(axis); });
      count *= stage_.axes[axis].reduced && !is_read ? stage_.axes[axis].extent : 1;
    }
    return count;
  }

  // Unsigned, so that it wraps as the kernel does.
  static std::int64_t product(std::uint64_t a, std::uint64_t b) { return static_cast<std::int64_t>(a * b); }

  // A sum over one factor alone.
  struct Correction {
    Stage sums;
    std::int64_t weight = 1;
  };

  // Adds `stage_`, and gives the stage that adds these to it. There is one correction at least.
  Stage corrected(std::vector<Correction> corrections, std::int64_t constant) {
    Stage last{.axes = stage_.axes, .write = stage_.write, .reads = {add_stage(stage_)}, .value = read_of(0)};
    if (const std::int64_t count = repeats(stage_.reads); count > 1) {
      last.value = applied(Op::multiply, last.value, whole(count));
    }
    for (auto& [sums, weight] : corrections) {
      const Expr factor = whole(product(weight, repeats(sums.reads)));
      Stage terms{.axes = stage_.axes, .reads = {add_stage(std::move(sums))}};
      terms.value =
          applied(Op::add, applied(Op::multiply, read_of(0), factor), whole(std::exchange(constant, 0)));
      last.value = applied(Op::add, last.value, read_of(std::ssize(last.reads)));
      last.reads.push_back(add_stage(std::move(terms)));
    }
    for (tensor::Axis& axis : last.axes) {
      axis.extent = axis.reduced ? 1 : axis.extent;
    }
    return last;
  }

  Stage with_zero_points() {
    std::vector<Correction> corrections;
    for (const int i : {0, 1}) {
      if (factors_[1 - i].zero != 0) {
        const Expr value =
            applied(Op::dot_bytes, i == 0 ? read_of(0) : whole(ones), i == 0 ? whole(ones) : read_of(0));
        corrections.push_back(
            {{.axes = stage_.axes, .reads = {factors_[i].read}, .value = value}, -factors_[1 - i].zero});
      }
    }
    return corrected(std::move(corrections),
                     product(product(factors_[0].zero, factors_[1].zero), product(per_word_, repeats({}))));
  }

  // Whole words are added, so the second factor gets a bias that keeps each half of a sum from borrowing. If
  // f is a step, the products are f(a, b) - f(a, 0) - f(0, b) + f(0, 0), whatever the bias.
  Stage crossed(std::size_t axis) {
    std::int64_t bias = 0;
    for (const int i : {0, 1}) {
      const double lowest =
          std::min<double>(type_of(i) == Type::i8 ? -128 : 0, tensors_[factors_[i].read.tensor].padding);
      bias += std::max<std::int64_t>(factors_[i].zero - static_cast<std::int64_t>(lowest), 0);
    }
    stage_.reads.clear();
    for (const int i : {0, 1}) {
      Access words = pack(factors_[i].read, axis, i * bias - factors_[i].zero);
      tensor::Affine& index = std::ranges::find_if(words.indices, [&](const tensor::Index& each) {
                                return each.uses(axis);
                              })->affine;
      index.factors[axis] = 2;
      stage_.reads.push_back(words);
      ++index.offset;
      stage_.reads.push_back(words);
    }
    stage_.axes[axis].extent = ceil_div(stage_.axes[axis].extent, per_step_);
    const auto step = [](Expr a, Expr next_a, Expr b, Expr next_b) {
      return applied(Op::dot_shorts, applied(Op::add, std::move(a), std::move(next_b)),
                     applied(Op::add, std::move(next_a), std::move(b)));
    };
    stage_.value = step(read_of(0), read_of(1), read_of(2), read_of(3));
    const Expr nothing = whole(bias * both_halves);
    const std::vector<Access>& reads = stage_.reads;
    return corrected({{{.axes = stage_.axes,
                        .reads = {reads[0], reads[1]},
                        .value = step(read_of(0), read_of(1), nothing, nothing)},
                       -1},
                      {{.axes = stage_.axes,
                        .reads = {reads[2], reads[3]},
                        .value = applied(Op::dot_shorts, read_of(0), read_of(1))},
                       -1}},
                     product(2 * bias * bias, repeats({})));
  }

  Stage stage_;
  std::vector<tensor::Tensor>& tensors_;
  std::vector<Shifted> factors_;
  bool is_bf16_;
  bool widens_; // Bytes, less their zero points, become 16-bit numbers.
  bool is_crossed_;
  std::int64_t per_word_;
  std::int64_t per_step_; // Of the reduction.
  std::vector<Stage> stages_;
};

} // namespace

std::optional<tensor::Program> dot_product_packing(const tensor::Program& program, Words words) {
  // The instructions take no fewer than four lanes.
  if (size_of(program.lane_type()) > 4) {
    return std::nullopt;
  }
  return rewrite_stages(program, [&](const Stage& stage, std::vector<tensor::Tensor>& tensors) {
    std::vector<Shifted> factors = shifted_factors(stage);
    return factors.empty() || std::ranges::any_of(stage.axes, &tensor::Axis::is_ranged_sum)
               ? std::vector<Stage>()
               : Dotter(stage, tensors, std::move(factors), words).rewrite();
  });
}

} // namespace ridgeline::schedule
