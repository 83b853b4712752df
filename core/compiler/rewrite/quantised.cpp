// Each step's activations x are rounded to q = x / unit, where the largest comes to 127. Then
//
//   Σ x·(level - zero)·scale ≈ unit·scale·(Σ q·level - zero·Σ q)
//
// and both sums are of bytes.
#include "core/compiler/rewrite/low_bit.h"

namespace ridgeline::schedule {
namespace {

// Keeps a step of zeros from dividing by zero.
constexpr double min_unit = 1e-37;

class Quantiser {
public:
  explicit Quantiser(LowBitProduct& found) : found_(found), term_axis_(found.product.axes.size()) {
    for (std::size_t axis = 0; axis < term_axis_; ++axis) {
      if (found.activation(0).uses(axis) && !found.product.axes[axis].reduced) {
        dimensions_.push_back(axis);
      }
    }
    dimensions_.insert(dimensions_.end(), {found.block_axis, found.step_axis});
  }

  void rewrite() {
    using tensor::Op;
    const tensor::Access unit = add_units();
    const tensor::Access words = add_words(unit);
    tensor::Stage sums = draft(found_.step_length / 4);
    sums.value = node(Op::dot_bytes, {i32(0x01010101), add_read(sums, words)});
    const tensor::Access total = finish(std::move(sums), dimensions_);

    // A zero point that is a number goes into the whole sum, and one that is read into a second product.
    const tensor::Expr zero = found_.zero();
    const bool is_fixed = zero.op == Op::number;
    tensor::Stage shares = draft(1);
    shares.value =
        node(Op::multiply, {add_read(shares, total), is_fixed ? i32(-static_cast<std::int64_t>(zero.number))
                                                              : node(Op::negate, {add_read(shares, unit)})});
    const tensor::Expr share = read(finish(std::move(shares), dimensions_));

    tensor::Expr& value = found_.product.value;
    value = node(Op::multiply, {sum_of_dots(words, is_fixed ? share : i32(0)),
                                node(Op::multiply, {found_.scale(), read(unit)})});
    if (!is_fixed) {
      value = node(Op::add, {std::move(value),
                             node(Op::multiply, {node(Op::multiply, {zero, found_.scale()}), share})});
    }
  }

private:
  // A stage over the product's axes, and one more within a step.
  [[nodiscard]] tensor::Stage draft(std::int64_t extent) const {
    tensor::Stage stage{.axes = found_.product.axes};
    stage.axes.push_back({"i", extent});
    return stage;
  }

  tensor::Access finish(tensor::Stage stage, const std::vector<std::size_t>& dimensions) {
    tensor::Access written = write_temporary(stage, *found_.tensors, found_.activation(0).tensor, dimensions);
    found_.stages.push_back(std::move(stage));
    return written;
  }

  // At `stride` times the last axis, plus `term`.
  [[nodiscard]] tensor::Access activation(std::int64_t stride, std::int64_t term) const {
    tensor::Access access = found_.activation(term);
    const tensor::Access next = found_.activation(term + stride);
    for (std::size_t dim = 0; dim < access.indices.size(); ++dim) {
      tensor::Affine& index = access.indices[dim].affine;
      index.factors.push_back(next.indices[dim].affine.offset - index.offset);
    }
    return access;
  }

  // In the product, at one value of the last axis.
  tensor::Expr read(tensor::Access access, std::int64_t position = 0) {
    for_each_affine(access, [&](tensor::Affine& index) {
      index.offset += index.factors.back() * position;
      index.factors.pop_back();
    });
    return add_read(found_.product, access);
  }

  tensor::Access add_units() {
    using tensor::Op;
    tensor::Stage largest = draft(found_.step_length);
    largest.value = node(Op::abs, {cast_node(add_read(largest, activation(1, 0)), Type::f32)});
    const tensor::Access top = finish(std::move(largest), dimensions_);
    found_.stages.back().reduction = tensor::Reduction::max;
    tensor::Stage units = draft(1);
    units.value =
        node(Op::max, {node(Op::multiply, {add_read(units, top), tensor::number(1.0 / 127, Type::f32)}),
                       tensor::number(min_unit, Type::f32)});
    return finish(std::move(units), dimensions_);
  }

  tensor::Access add_words(const tensor::Access& unit) {
    using tensor::Op;
    tensor::Stage words = draft(found_.step_length / 4);
    for (std::int64_t term = 4; term-- > 0;) {
      const tensor::Expr inverse = node(Op::divide, {tensor::number(1, Type::f32), add_read(words, unit)});
      tensor::Expr level = cast_node(
          node(Op::round, {node(Op::multiply, {add_read(words, activation(4, term)), inverse})}), Type::i32);
      words.value =
          term == 3 ? std::move(level) : node(Op::join_bytes, {std::move(level), std::move(words.value)});
    }
    std::vector<std::size_t> dimensions = dimensions_;
    dimensions.push_back(term_axis_);
    return finish(std::move(words), dimensions);
  }

  tensor::Expr sum_of_dots(const tensor::Access& words, const tensor::Expr& start) {
    using tensor::Op;
    const bool are_nibbles = found_.bits == 4;
    tensor::Expr sum = are_nibbles ? i32(0) : start;
    for (std::int64_t i = 0; i < found_.step_length / 4; ++i) {
      if (!are_nibbles) {
        sum = node(Op::add, {std::move(sum), node(Op::dot_bytes, {found_.word(i), read(words, i)})});
        continue;
      }
      const tensor::Expr word =
          i % 2 == 0 ? found_.word(i / 2) : node(Op::shift_right, {found_.word(i / 2), i32(4)});
      sum =
          node(Op::dot_nibbles, {node(Op::bit_and, {word, i32(0x0f0f0f0f)}), read(words, i), std::move(sum)});
    }
    return are_nibbles ? node(Op::total_of_dots, {std::move(sum), start}) : sum;
  }

  LowBitProduct& found_;
  std::size_t term_axis_;
  std::vector<std::size_t> dimensions_; // Of a temporary with an element for each step of the activations.
};

} // namespace

std::optional<tensor::Program> quantised(const tensor::Program& program) {
  return LowBitProduct::rewrite_all(program, [](LowBitProduct& found) { Quantiser(found).rewrite(); });
}

} // namespace ridgeline::schedule
