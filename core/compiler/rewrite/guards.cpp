#include "core/compiler/rewrite/guards.h"

#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Expr;
using tensor::Flag;
using tensor::Op;
using tensor::Stage;

// Between sums of squares. An error can grow by the root of each.
constexpr double max_line_ratio = 16;
constexpr double max_window_ratio = 64;

// Between these two, neither a sum of squares nor the products that it stands for overflow or lose bits.
double max_square(Type type) {
  return type == Type::f64 ? 1e280 : 1e30;
}

// Builds one stage of a guard. Its expression is typed as it is built.
class Draft {
public:
  Draft(const Guards& guards, std::vector<tensor::Axis> axes)
      : guards_(guards), stage_{.axes = std::move(axes)} {}

  Expr read(Access access) {
    const Type type = guards_.tensors[access.tensor].type;
    stage_.reads.push_back(std::move(access));
    return tensor::read_of(static_cast<int>(stage_.reads.size()) - 1, type);
  }

  [[nodiscard]] tensor::Index index(std::initializer_list<std::pair<std::size_t, std::int64_t>> steps,
                                    std::int64_t offset = 0) const {
    tensor::Index result{.affine = {std::vector<std::int64_t>(stage_.axes.size()), offset}};
    for (const auto& [axis, step] : steps) {
      result.affine.factors[axis] = step;
    }
    return result;
  }

  // The first so many axes, and then these indices.
  [[nodiscard]] Access at(int tensor, std::size_t outer, const std::vector<tensor::Index>& rest) const {
    Access access{tensor};
    for (std::size_t axis = 0; axis < outer; ++axis) {
      access.indices.push_back(index({{axis, 1}}));
    }
    access.indices.insert(access.indices.end(), rest.begin(), rest.end());
    return access;
  }

  // Sums the value over all axes but those kept.
  Access sum(Expr value, const std::vector<std::size_t>& kept) {
    stage_.value = std::move(value);
    guards_.tensors.push_back({.name = "guard", .role = tensor::Role::temporary, .is_guard = true});
    Access written = write_into(stage_, guards_.tensors, kept);
    guards_.stages.push_back(stage_);
    return written;
  }

  Access raise(Flag flag, Expr condition) {
    Access written = sum(std::move(condition), {});
    tensor::Reduction& reduction = guards_.stages.back().reduction;
    reduction = reduction == tensor::Reduction::sum ? tensor::Reduction::max : reduction;
    guards_.tensors.back().type = Type::boolean;
    guards_.tensors.back().flag = flag;
    return written;
  }

private:
  const Guards& guards_;
  Stage stage_;
};

Expr operator+(Expr a, Expr b) {
  return applied(Op::add, {std::move(a), std::move(b)});
}
Expr operator*(Expr a, Expr b) {
  return applied(Op::multiply, {std::move(a), std::move(b)});
}
Expr at_most(Expr a, Expr b) {
  return applied(Op::less_equal, {std::move(a), std::move(b)});
}
Expr both(Expr a, Expr b) {
  return applied(Op::logical_and, {std::move(a), std::move(b)});
}
Expr either(Expr a, Expr b) {
  return applied(Op::logical_or, {std::move(a), std::move(b)});
}
// So a NaN, which fails every comparison, raises the flag.
Expr fails(Expr condition) {
  return applied(Op::equal, {std::move(condition), tensor::number(0, Type::i32)});
}

// For two sums of squares: that both are in range, and that `weak` is at least 1 / `ratio` of `strong`.
Expr is_near(const Expr& weak, const Expr& strong, double ratio) {
  const Type type = weak.type;
  return both(at_most(strong, tensor::number(ratio, type) * weak),
              both(at_most(tensor::number(1 / max_square(type), type), weak),
                   at_most(strong, tensor::number(max_square(type), type))));
}

std::vector<std::size_t> first_axes(std::size_t count) {
  std::vector<std::size_t> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

} // namespace

void Guards::require_moderate(const std::vector<tensor::Axis>& axes, const Access& read) const {
  Draft draft(*this, axes);
  const Expr size = applied(Op::abs, {draft.read(read)});
  draft.raise(Flag::falls_back,
              fails(at_most(size, tensor::number(std::sqrt(max_square(size.type)), size.type))));
}

void Guards::require_alike(const std::vector<tensor::Axis>& axes, const Access& read,
                           const std::vector<std::size_t>& kept, std::size_t piece) const {
  Draft squares(*this, axes);
  const Expr element = squares.read(read);
  Access own = squares.sum(element * element, kept);

  std::vector<tensor::Axis> wider = axes;
  wider.push_back(axes[piece]);
  for_each_affine(own, [](tensor::Affine& affine) { affine.factors.push_back(0); });
  Access other = own;
  for_each_affine(other,
                  [&](tensor::Affine& affine) { std::swap(affine.factors[piece], affine.factors.back()); });
  Draft test(*this, wider);
  const Expr weak = test.read(own);
  test.raise(Flag::falls_back, fails(is_near(weak, test.read(other), max_line_ratio)));
}

void Guards::require_even_tiles(int image, std::size_t outer, std::int64_t tile,
                                std::array<std::int64_t, 2> size) const {
  const std::vector<std::int64_t> shape = tensors[image].shape;
  // The outer axes, and then these.
  const auto draft = [&](const std::vector<std::int64_t>& extents) {
    std::vector<tensor::Axis> axes;
    for (std::size_t axis = 0; axis < outer + extents.size(); ++axis) {
      axes.push_back({"d" + std::to_string(axis), axis < outer ? shape[axis] : extents[axis - outer]});
    }
    return Draft(*this, axes);
  };
  const std::size_t y = outer;
  const std::size_t x = outer + 1;
  const std::size_t down = outer + 2;
  const std::size_t across = outer + 3;

  Draft pixels = draft({shape.begin() + static_cast<std::ptrdiff_t>(outer), shape.end()});
  const Expr element = pixels.read(pixels.at(image, shape.size(), {}));
  const int squares = pixels.sum(element * element, first_axes(outer + 2)).tensor;

  Draft windows = draft({shape[y] - 2, shape[x] - 2, 3, 3});
  const Expr pixel = windows.read(
      windows.at(squares, outer, {windows.index({{y, 1}, {down, 1}}), windows.index({{x, 1}, {across, 1}})}));
  const int sums = windows.sum(pixel, first_axes(outer + 2)).tensor;

  Draft tiles = draft({(shape[y] - 2) / tile, (shape[x] - 2) / tile, tile, tile});
  // The windows at a tile's four corners cover it.
  std::vector<Expr> corners;
  for (const int corner : {0, 1, 2, 3}) {
    corners.push_back(tiles.read(tiles.at(sums, outer,
                                          {tiles.index({{y, tile}}, corner / 2 * (tile - 1)),
                                           tiles.index({{x, tile}}, corner % 2 * (tile - 1))})));
  }
  const std::vector<tensor::Index> place{tiles.index({{y, tile}, {down, 1}}),
                                         tiles.index({{x, tile}, {across, 1}})};
  Expr is_uneven =
      fails(is_near(tiles.read(tiles.at(sums, outer, place)),
                    (corners[0] + corners[1]) + (corners[2] + corners[3]), 4 * max_window_ratio));
  // The last tiles may hang over the output's edge, where the windows are padding.
  for (const std::size_t way : {0, 1}) {
    if (size.at(way) % tile != 0) {
      tensors.push_back(tensor::iota(shape[outer + way]));
      const Expr position = tiles.read({static_cast<int>(tensors.size()) - 1, {place[way]}});
      is_uneven = both(std::move(is_uneven), at_most(position, tensor::number(size.at(way) - 1, Type::i32)));
    }
  }
  tiles.raise(Flag::falls_back, std::move(is_uneven));
}

tensor::Program with_index_check(tensor::Program program) {
  const Guards guards{program.stages, program.tensors};
  std::optional<Access> earlier;
  for (const Stage& stage : std::vector<Stage>(program.stages)) {
    for (const tensor::Lookup& lookup : stage.lookups()) {
      Draft draft(guards, stage.axes);
      const Expr index = draft.read(access_of(lookup));
      Expr is_bad = fails(both(at_most(tensor::number(-lookup.size, Type::i32), index),
                               at_most(index, tensor::number(lookup.size - 1, Type::i32))));
      if (earlier) {
        program.tensors[earlier->tensor].flag = Flag::none;
        is_bad = either(std::move(is_bad), draft.read(*earlier));
      }
      earlier = draft.raise(Flag::bad_index, std::move(is_bad));
    }
  }
  return program;
}

} // namespace ridgeline::schedule
