// A tile of m × m outputs under a 3 × 3 window takes (m + 2)² products for each pair of channels, not 9m²:
//
//   Y = Aᵀ [(G W Gᵀ) ⊙ (Bᵀ X B)] A
//
// Each product by A, B or G is a stage, so the usual tiles run them. Between the first stage and the last,
// the channels are innermost.
#include "core/base/integer.h"
#include "core/compiler/rewrite/guards.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Stage;
using Axes = std::vector<std::size_t>;

constexpr std::int64_t taps = 3;
// With fewer channels, the transforms cost more than they save, and their rounding stands out.
constexpr std::int64_t min_channels = 16;

// Row-major, by Toom and Cook's construction: polynomials are evaluated at these points and at infinity.
struct Transforms {
  explicit Transforms(std::int64_t tile) {
    // Points near 1 in size keep the rounding small. These are also exact in binary.
    const std::vector<double> points =
        tile == 2 ? std::vector<double>{0, 1, -1} : std::vector<double>{0, 0.625, -0.625, 1.5, -1.5};
    const std::size_t size = points.size() + 1;
    for (std::size_t j = 0; j < size; ++j) {
      std::vector<double> polynomial(size);
      polynomial[0] = 1;
      double scale = 1;
      for (std::size_t other = 0; other < points.size(); ++other) {
        for (std::size_t power = size; other != j && power-- > 0;) {
          polynomial[power] = (power > 0 ? polynomial[power - 1] : 0) - points[other] * polynomial[power];
        }
        scale *= other != j && j < points.size() ? points[j] - points[other] : 1;
      }
      input.insert(input.end(), polynomial.begin(), polynomial.end());
      for (int tap = 0; tap < taps; ++tap) {
        weights.push_back(j < points.size() ? std::pow(points[j], tap) / scale : tap == taps - 1 ? 1 : 0);
      }
    }
    for (int i = 0; i < tile; ++i) {
      for (const double point : points) {
        output.push_back(std::pow(point, i));
      }
      output.push_back(i == tile - 1 ? 1 : 0);
    }
  }

  std::vector<double> input;   // Bᵀ
  std::vector<double> weights; // G
  std::vector<double> output;  // Aᵀ
};

// One of the two directions of the window, by its axes.
struct Direction {
  std::size_t dim = 0; // Of the image.
  std::size_t output = 0;
  std::size_t tap = 0;
  // Those that the rewrite adds.
  std::size_t padded = 0;
  std::size_t tile = 0;
  std::size_t inside = 0; // An output within its tile.
  std::size_t source = 0; // An input within its tile.
  std::size_t point = 0;
};

std::vector<Direction> find_directions(const Stage& stage, const Access& image, const Access& weights) {
  std::vector<Direction> found;
  const auto uses = [&](std::size_t axis) {
    return std::ranges::count_if(image.indices, [&](const tensor::Index& index) { return index.uses(axis); });
  };
  for (std::size_t dim = 0; dim < image.indices.size(); ++dim) {
    const Axes axes = axes_of(image.indices[dim]);
    const std::vector<std::int64_t>& steps = image.indices[dim].affine.factors;
    if (axes.size() == 2 && !stage.axes[axes[0]].reduced && stage.axes[axes[1]].reduced &&
        stage.axes[axes[1]].extent == taps && steps[axes[0]] == 1 && steps[axes[1]] == 1 &&
        uses(axes[0]) == 1 && uses(axes[1]) == 1 && !weights.uses(axes[0]) && weights.uses(axes[1])) {
      found.push_back({.dim = dim, .output = axes[0], .tap = axes[1]});
    }
  }
  return found;
}

Axes operator+(Axes a, const Axes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

class Winograd {
public:
  // The stage reads the image and then the weights.
  Winograd(Stage stage, std::int64_t tile, const std::vector<Direction>& directions,
           std::vector<tensor::Tensor>& tensors)
      : stage_(std::move(stage)), tile_(tile), tensors_(tensors), y_(directions[directions.size() - 2]),
        x_(directions.back()) {}

  std::vector<Stage> rewrite(Accuracy accuracy) {
    if (!sort_axes()) {
      return {};
    }
    add_axes(y_);
    add_axes(x_);
    const Transforms transforms(tile_);
    const Axes points{y_.point, x_.point};

    Access image = stage_.reads[0];
    for (const Direction& way : {y_, x_}) {
      image.indices[way.dim].affine.factors = index({{way.padded, 1}}).affine.factors;
    }
    Access data = add({image}, outer_ + Axes{y_.padded, x_.padded} + channels_);
    if (accuracy != Accuracy::fast) {
      const Guards guards{stages_, tensors_};
      guards.require_moderate(stage_.axes, stage_.reads[1]);
      guards.require_even_tiles(data.tensor, outer_.size(), tile_,
                                {stage_.axes[y_.output].extent, stage_.axes[x_.output].extent});
    }
    const int input = add_table(transforms.input, tile_ + 2);
    data.indices[outer_.size()] = index({{y_.tile, tile_}, {y_.source, 1}});
    data = add({entry(input, y_.point, y_.source), data},
               outer_ + Axes{y_.tile, y_.point, x_.padded} + channels_);
    data.indices[outer_.size() + 2] = index({{x_.tile, tile_}, {x_.source, 1}});
    data =
        add({entry(input, x_.point, x_.source), data}, points + outer_ + Axes{y_.tile, x_.tile} + channels_);

    const auto image_stages = std::ssize(stages_);
    const std::int64_t image_elements = tensors_[data.tensor].elements();
    const int spread = add_table(transforms.weights, taps);
    Access weights = add({entry(spread, y_.point, y_.tap), stage_.reads[1]},
                         Axes{y_.point, x_.tap} + shared_ + channels_ + filters_);
    weights = add({entry(spread, x_.point, x_.tap), weights}, points + shared_ + channels_ + filters_);
    // Weights that are transformed in each call, and outgrow the image, are better made a few filters at a
    // time.
    const tensor::Tensor& source = tensors_[stage_.reads[1].tensor];
    const bool fuses = source.role == tensor::Role::input && !source.constant &&
                       tensors_[weights.tensor].elements() > image_elements;
    data = add({data, weights}, points + outer_ + Axes{y_.tile, x_.tile} + filters_);

    const int output = add_table(transforms.output, tile_ + 2);
    data = add({entry(output, y_.inside, y_.point), data},
               outer_ + Axes{y_.tile, y_.inside, x_.point, x_.tile} + filters_);
    data = add({entry(output, x_.inside, x_.point), data},
               outer_ + Axes{y_.tile, y_.inside, x_.tile, x_.inside} + filters_);
    add_last(data);
    std::for_each(stages_.begin(), fuses ? stages_.begin() + image_stages : stages_.end(),
                  [](Stage& stage) { stage.segment = -1; });
    return std::move(stages_);
  }

private:
  // Gives whether there are enough channels.
  bool sort_axes() {
    std::int64_t channels = 1;
    std::int64_t filters = 1;
    for (std::size_t axis = 0; axis < stage_.axes.size(); ++axis) {
      const bool in_image = stage_.reads[0].uses(axis);
      const bool in_weights = stage_.reads[1].uses(axis);
      if (stage_.axes[axis].extent == 1 || axis == y_.output || axis == y_.tap || axis == x_.output ||
          axis == x_.tap) {
        continue;
      }
      if (stage_.axes[axis].reduced) {
        channels *= in_image && in_weights ? stage_.axes[axis].extent : 0;
        channels_.push_back(axis);
      } else if (in_image) {
        outer_.push_back(axis);
        if (in_weights) {
          shared_.push_back(axis);
        }
      } else {
        filters *= stage_.axes[axis].extent;
        filters_.push_back(axis);
      }
    }
    return std::min(channels, filters) >= min_channels &&
           std::min(stage_.axes[y_.output].extent, stage_.axes[x_.output].extent) >= tile_;
  }

  void add_axes(Direction& way) {
    const tensor::Axis output = stage_.axes[way.output];
    const std::int64_t tiles = ceil_div(output.extent, tile_);
    way.padded = add_axis(stage_, {output.name + "_padded", tiles * tile_ + 2});
    way.tile = add_axis(stage_, {output.name + "_tile", tiles});
    way.inside = add_axis(stage_, {output.name + "_inside", tile_});
    way.source = add_axis(stage_, {output.name + "_source", tile_ + 2});
    way.point = add_axis(stage_, {output.name + "_point", tile_ + 2});
  }

  [[nodiscard]] tensor::Index index(std::initializer_list<std::pair<std::size_t, std::int64_t>> steps) const {
    tensor::Index result{.affine = {.factors = std::vector<std::int64_t>(stage_.axes.size())}};
    for (const auto& [axis, step] : steps) {
      result.affine.factors[axis] = step;
    }
    return result;
  }

  int add_table(const std::vector<double>& entries, std::int64_t columns) {
    const int table = add_temporary(tensors_, stage_.write.tensor, {std::ssize(entries) / columns, columns});
    tensors_[table].type = stage_.value.type;
    tensors_[table].table = entries;
    tensors_[table].constant = true;
    return table;
  }

  [[nodiscard]] Access entry(int table, std::size_t row, std::size_t column) const {
    return {table, {index({{row, 1}}), index({{column, 1}})}};
  }

  Access add(std::vector<Access> factors, const Axes& dimensions) {
    Stage& stage = stages_.emplace_back(Stage{.axes = stage_.axes});
    set_factors(stage, std::move(factors));
    return write_temporary(stage, tensors_, stage_.write.tensor, dimensions);
  }

  // Makes the latest stage write whole rows and columns in place of tiles, and adds the stage that crops
  // them.
  void add_last(Access data) {
    std::vector<std::int64_t>& shape = tensors_[data.tensor].shape;
    std::vector<tensor::Index>& written = stages_.back().write.indices;
    auto dim = std::ssize(outer_);
    for (const Direction& way : {y_, x_}) {
      shape[dim] *= tile_;
      written[dim] = index({{way.tile, tile_}, {way.inside, 1}});
      data.indices[dim] = index({{way.output, 1}});
      ++dim;
      shape.erase(shape.begin() + dim);
      written.erase(written.begin() + dim);
      data.indices.erase(data.indices.begin() + dim);
    }
    // Fused, a change of layout would transpose a few rows at a time. A spare column keeps the two stages
    // apart.
    const tensor::Affine output = offset_of(stage_.write, tensors_[stage_.write.tensor], stage_.axes.size());
    shape[dim - 1] += output.factors[filters_.back()] == 1 ? 0 : 1;
    Stage last{.axes = stage_.axes, .write = stage_.write};
    for (std::size_t axis = 0; axis < last.axes.size(); ++axis) {
      last.axes[axis].extent = last.write.uses(axis) ? last.axes[axis].extent : 1;
    }
    set_factors(last, {data});
    stages_.push_back(std::move(last));
  }

  Stage stage_;
  std::int64_t tile_;
  std::vector<tensor::Tensor>& tensors_;
  Direction y_;
  Direction x_;
  Axes outer_;    // The other output axes of the image,
  Axes shared_;   // of which the weights have these too.
  Axes channels_; // The other reduced axes.
  Axes filters_;  // The output axes of the weights alone.
  std::vector<Stage> stages_;
};

} // namespace

std::optional<tensor::Program> winograd(const tensor::Program& program, std::int64_t tile,
                                        Accuracy accuracy) {
  return rewrite_stages(program, [&](Stage stage, std::vector<tensor::Tensor>& tensors) {
    std::vector<Access> factors = factors_of(stage);
    const Type type = stage.value.type;
    for (int turn = 0; turn < 2 && factors.size() == 2 && is_real(type); ++turn) {
      if (const auto directions = find_directions(stage, factors[0], factors[1]); directions.size() >= 2) {
        set_factors(stage, factors);
        assign_types(stage, tensors);
        return Winograd(stage, tile, directions, tensors).rewrite(accuracy);
      }
      std::swap(factors[0], factors[1]);
    }
    return std::vector<Stage>();
  });
}

} // namespace ridgeline::schedule
