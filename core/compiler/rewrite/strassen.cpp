// With each matrix cut in quarters, seven products of sums of quarters do the work of eight:
//
//   P[p] = Σ U[p,r,c] A[r,c]    Q[p] = Σ V[p,r,c] B[r,c]    C[r,c] = Σ W[p,r,c] P[p] Q[p]
//
// Each sum is a stage, so the usual tiles run it. A deeper level multiplies the tables out, and adds no pass.
#include "core/compiler/rewrite/rewrite.h"

#include "core/compiler/rewrite/guards.h"

#include <algorithm>
#include <array>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Stage;

// For each product, the weights of the quarters in row-major order.
using Weights = std::array<std::array<double, 4>, 7>;
constexpr Weights left_weights{
    {{1, 0, 0, 1}, {0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 0, 1}, {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}}};
constexpr Weights right_weights{
    {{1, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, -1}, {-1, 0, 1, 0}, {0, 0, 0, 1}, {1, 1, 0, 0}, {0, 0, 1, 1}}};
constexpr Weights result_weights{
    {{1, 0, 0, 1}, {0, 0, 1, -1}, {0, 1, 0, 1}, {1, 0, 1, 0}, {-1, 1, 0, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}}};

// A window's overlapping elements would each be copied many times, and the exact zeros that padding gives
// would take on other rows' rounding.
bool is_plain(const Access& factor, const Stage& stage, const tensor::Tensor& tensor) {
  for (std::size_t dim = 0; dim < factor.indices.size(); ++dim) {
    const tensor::Range range = range_of(factor.indices[dim], stage.axes);
    if (axes_of(factor.indices[dim]).size() > 1 || range.low < 0 || range.high >= tensor.shape[dim]) {
      return false;
    }
  }
  return !tensor.pattern && !is_integer(tensor.type);
}

// An axis in pieces. It goes on as the place within a piece.
struct Cut {
  std::size_t axis = 0;
  std::size_t piece = 0;
};

class Strassen {
public:
  Strassen(Stage stage, int levels, std::int64_t min_side, std::vector<tensor::Tensor>& tensors)
      : stage_(std::move(stage)), levels_(levels), pieces_(1 << levels), min_extent_(min_side * pieces_),
        tensors_(tensors) {
    for (int level = 0; level < levels; ++level) {
      products_ *= std::ssize(left_weights);
    }
  }

  std::vector<Stage> rewrite(Accuracy accuracy) {
    const auto rows = longest(true, false, false);
    const auto columns = longest(false, true, false);
    const auto steps = longest(true, true, true);
    if (!rows || !columns || !steps) {
      return {};
    }
    const std::array dimensions{axes_in(stage_.reads[0]), axes_in(stage_.reads[1]), axes_in(stage_.write)};
    product_ = add_axis(stage_, {"product", products_});
    const Cut m = cut(*rows);
    const Cut n = cut(*columns);
    const Cut k = cut(*steps);

    if (accuracy != Accuracy::fast) {
      // The left factor comes last, so that it is still in the cache for its sums.
      // Terms of uneven size would hide from the tests of rows and columns, so each factor's steps are tested
      // too.
      guard(1, n);
      guard(1, k);
      guard(0, m);
      guard(0, k);
    }
    const Access left = add({table(left_weights, m, k), stage_.reads[0]}, dimensions[0]);
    const Access right = add({table(right_weights, k, n), stage_.reads[1]}, dimensions[1]);
    const Access products = add({left, right}, dimensions[2]);
    Stage last{.axes = stage_.axes, .write = stage_.write, .reduction = tensor::Reduction::sum};
    set_factors(last, {table(result_weights, m, n), products});
    for (std::size_t axis = 0; axis < last.axes.size(); ++axis) {
      last.axes[axis].reduced = axis == product_;
      last.axes[axis].extent = axis == product_ || last.write.uses(axis) ? last.axes[axis].extent : 1;
    }
    stages_.push_back(std::move(last));
    return std::move(stages_);
  }

private:
  // Among the axes of this kind that can be cut.
  [[nodiscard]] std::optional<std::size_t> longest(bool in_left, bool in_right, bool reduced) const {
    std::optional<std::size_t> found;
    for (std::size_t axis = 0; axis < stage_.axes.size(); ++axis) {
      const std::int64_t extent = stage_.axes[axis].extent;
      if (stage_.reads[0].uses(axis) == in_left && stage_.reads[1].uses(axis) == in_right &&
          stage_.axes[axis].reduced == reduced && extent % pieces_ == 0 &&
          extent >= (found ? stage_.axes[*found].extent : min_extent_)) {
        found = axis;
      }
    }
    return found;
  }

  // In the order of its dimensions, so that a temporary has its layout.
  [[nodiscard]] static std::vector<std::size_t> axes_in(const Access& access) {
    std::vector<std::size_t> axes;
    for (const tensor::Index& index : access.indices) {
      std::ranges::copy_if(axes_of(index), std::back_inserter(axes),
                           [&](std::size_t axis) { return std::ranges::count(axes, axis) == 0; });
    }
    return axes;
  }

  Cut cut(std::size_t axis) {
    const std::int64_t length = stage_.axes[axis].extent /= pieces_;
    const std::size_t piece = add_axis(stage_, {stage_.axes[axis].name + "_piece", pieces_});
    for (Access* access : {&stage_.reads.front(), &stage_.reads.back(), &stage_.write}) {
      for (tensor::Index& index : access->indices) {
        index.affine.factors[piece] = index.affine.factors[axis] * length;
      }
    }
    cuts_.push_back(axis);
    return {axis, piece};
  }

  // Compares a factor's lines across the pieces of a cut. They run along the terms, or else across them.
  void guard(std::size_t factor, const Cut& cut) {
    const bool is_across = stage_.axes[cut.axis].reduced;
    std::vector<std::size_t> kept{cut.piece};
    for (const std::size_t axis : axes_in(stage_.reads[factor])) {
      const bool is_shared = stage_.reads[1 - factor].uses(axis);
      if (axis < product_ && (is_across ? is_shared : !stage_.axes[axis].reduced)) {
        kept.push_back(axis);
      }
    }
    Guards{stages_, tensors_}.require_alike(stage_.axes, stage_.reads[factor], kept, cut.piece);
  }

  Access table(const Weights& weights, const Cut& rows, const Cut& columns) {
    Access access{.tensor = add_temporary(tensors_, stage_.write.tensor, {products_, pieces_, pieces_})};
    for (const std::size_t axis : {product_, rows.piece, columns.piece}) {
      access.indices.push_back(tensor::plain_index(axis, stage_.axes.size()));
    }
    tensor::Tensor& tensor = tensors_[access.tensor];
    tensor.type = stage_.value.type;
    tensor.constant = true;
    for (std::int64_t i = 0; i < tensor.elements(); ++i) {
      const std::int64_t row = i / pieces_ % pieces_;
      const std::int64_t column = i % pieces_;
      std::int64_t product = i / (pieces_ * pieces_);
      double weight = 1;
      for (int level = 0; level < levels_; ++level, product /= std::ssize(weights)) {
        weight *= weights[product % std::ssize(weights)][2 * (row >> level & 1) + (column >> level & 1)];
      }
      tensor.table.push_back(weight);
    }
    return access;
  }

  Access add(std::vector<Access> factors, std::vector<std::size_t> dimensions) {
    Stage& stage = stages_.emplace_back(Stage{.axes = stage_.axes});
    set_factors(stage, std::move(factors));
    dimensions.insert(dimensions.begin(), product_);
    Access written = write_temporary(stage, tensors_, stage_.write.tensor, dimensions);
    // A sum visits every product at once. A spare row keeps them from falling on the same cache sets.
    const auto rows = std::ranges::find_if(
        dimensions, [&](std::size_t axis) { return std::ranges::count(cuts_, axis) > 0; });
    tensors_[written.tensor].shape[rows - dimensions.begin()] += 1;
    return written;
  }

  Stage stage_;
  int levels_;
  std::int64_t pieces_; // Of each of the three axes.
  std::int64_t min_extent_;
  std::int64_t products_ = 1;
  std::vector<tensor::Tensor>& tensors_;
  std::size_t product_ = 0;
  std::vector<std::size_t> cuts_; // Those axes.
  std::vector<Stage> stages_;
};

} // namespace

std::optional<tensor::Program> strassen(const tensor::Program& program, int levels, std::int64_t min_side,
                                        Accuracy accuracy) {
  return rewrite_stages(program, [&](Stage stage, std::vector<tensor::Tensor>& tensors) {
    std::vector<Access> factors = factors_of(stage);
    const auto suits = [&](const Access& factor) { return is_plain(factor, stage, tensors[factor.tensor]); };
    if (factors.size() != 2 || !std::ranges::all_of(factors, suits)) {
      return std::vector<Stage>();
    }
    set_factors(stage, std::move(factors));
    assign_types(stage, tensors);
    return Strassen(std::move(stage), levels, min_side, tensors).rewrite(accuracy);
  });
}

} // namespace ridgeline::schedule
