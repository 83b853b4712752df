// Splits a stage by taking one or two of its factors out, with the reduced axes that only they use, and
// searches for the cheapest series of such splits.
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

using tensor::Access;
using tensor::Stage;
using Axes = std::vector<std::size_t>;

// Writing an element of a temporary and reading it back takes as long as this many operations.
constexpr double element_cost = 8;
// Splits that gain less are not worth their temporaries.
constexpr double max_cost_share = 0.9;
// Every order is tried for so many factors, and only the cheapest next split for more.
constexpr std::size_t max_searched_factors = 5;
constexpr std::size_t max_factors = 16;
// Beyond this, a temporary may be no larger than the stage's largest tensor.
constexpr double ample_elements = 1 << 24;

double cost_of(const Stage& stage) {
  return stage.points() * static_cast<double>(stage.reads.size());
}

std::ptrdiff_t dimensions_using(const std::vector<Access>& factors, std::size_t axis) {
  std::ptrdiff_t count = 0;
  for (const Access& factor : factors) {
    count +=
        std::ranges::count_if(factor.indices, [&](const tensor::Index& index) { return index.uses(axis); });
  }
  return count;
}

// The stages so far. The last one writes the original's output, and its reads are its factors.
struct Series {
  std::vector<tensor::Tensor> tensors;
  std::vector<Stage> stages;
  double spent = 0; // On all but the last.

  [[nodiscard]] double cost() const { return spent + cost_of(stages.back()); }
};

// A dimension of a temporary.
struct Dimension {
  std::size_t axis = 0; // Of the stage that writes it.
  tensor::Index read;   // In the stage that reads it.
};

// A window that `part` does not sum over, such as i+r, stays one dimension: `part` then runs over the
// positions in the tensor, and the window slides over the temporary.
std::vector<Dimension> lay_out(Stage& part, const Stage& whole, const std::vector<tensor::Tensor>& tensors) {
  std::vector<Dimension> dimensions;
  const std::size_t rank = part.axes.size();
  for (Access& factor : part.reads) {
    for (std::size_t dim = 0; dim < factor.indices.size(); ++dim) {
      const Axes axes = axes_of(factor.indices[dim]);
      const std::int64_t size = tensors[factor.tensor].shape[dim];
      double points = 1;
      bool is_free = axes.size() > 1;
      for (const std::size_t axis : axes) {
        points *= static_cast<double>(part.axes[axis].extent);
        is_free = is_free && !part.axes[axis].reduced && dimensions_using(part.reads, axis) == 1;
      }
      if (is_free && static_cast<double>(size) < points) {
        dimensions.push_back({axes.front(), factor.indices[dim]});
        for (const std::size_t axis : axes) {
          part.axes[axis].extent = axis == axes.front() ? size : 1;
        }
        factor.indices[dim] = tensor::plain_index(axes.front(), rank);
        continue;
      }
      for (const std::size_t axis : axes) {
        if (!part.axes[axis].reduced && std::ranges::count(dimensions, axis, &Dimension::axis) == 0) {
          dimensions.push_back({axis, tensor::plain_index(axis, rank)});
        }
      }
    }
  }
  // Vectors will run along the output's innermost axis.
  const tensor::Affine output = offset_of(whole.write, tensors[whole.write.tensor], rank);
  std::ranges::stable_partition(dimensions,
                                [&](const Dimension& each) { return output.factors[each.axis] != 1; });
  return dimensions;
}

// Empty if the temporary would be too large.
std::optional<Series> split(Series series, const std::vector<std::size_t>& taken, const Axes& summed,
                            double max_elements) {
  Stage rest = std::move(series.stages.back());
  std::vector<Access> inside;
  std::vector<Access> outside;
  for (std::size_t i = 0; i < rest.reads.size(); ++i) {
    (std::ranges::count(taken, i) > 0 ? inside : outside).push_back(rest.reads[i]);
  }
  Stage part{.axes = rest.axes, .reduction = summed.empty() ? tensor::Reduction::none : rest.reduction};
  for (std::size_t axis = 0; axis < part.axes.size(); ++axis) {
    part.axes[axis].reduced = std::ranges::count(summed, axis) > 0;
    part.axes[axis].extent = dimensions_using(inside, axis) > 0 ? part.axes[axis].extent : 1;
    rest.axes[axis].extent = part.axes[axis].reduced ? 1 : rest.axes[axis].extent;
  }
  set_factors(part, inside);

  Access read;
  std::vector<std::int64_t> shape;
  double elements = 1;
  for (const Dimension& dimension : lay_out(part, rest, series.tensors)) {
    part.write.indices.push_back(tensor::plain_index(dimension.axis, part.axes.size()));
    read.indices.push_back(dimension.read);
    elements *= static_cast<double>(shape.emplace_back(part.axes[dimension.axis].extent));
  }
  if (elements > max_elements) {
    return std::nullopt;
  }
  read.tensor = part.write.tensor = add_temporary(series.tensors, rest.write.tensor, std::move(shape));
  assign_types(part, series.tensors);
  series.tensors.back().type = arithmetic_type(part.value.type);
  series.tensors.back().padding = series.tensors[inside.front().tensor].padding;
  outside.insert(outside.begin() + static_cast<std::ptrdiff_t>(taken.front()), std::move(read));
  set_factors(rest, std::move(outside));
  series.spent += cost_of(part) + element_cost * elements;
  series.stages.back() = std::move(part);
  series.stages.push_back(std::move(rest));
  return series;
}

// The reduced axes that only these factors use.
Axes own_axes(const Stage& stage, const std::vector<std::size_t>& taken) {
  Axes axes;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const auto users =
        std::ranges::count_if(stage.reads, [&](const Access& read) { return read.uses(axis); });
    const auto own_users =
        std::ranges::count_if(taken, [&](std::size_t i) { return stage.reads[i].uses(axis); });
    if (stage.axes[axis].reduced && users > 0 && users == own_users) {
      axes.push_back(axis);
    }
  }
  return axes;
}

std::vector<Series> next_splits(const Series& series, double max_elements) {
  const Stage& stage = series.stages.back();
  const std::size_t count = stage.reads.size();
  std::vector<Series> found;
  const auto add = [&](const std::vector<std::size_t>& taken, const Axes& summed) {
    if (std::optional<Series> next = split(series, taken, summed, max_elements)) {
      found.push_back(std::move(*next));
    }
  };
  for (std::size_t i = 0; i < count; ++i) {
    const Axes own = own_axes(stage, {i});
    if (count > 1 && !own.empty()) {
      add({i}, own);
    } else if (own.size() > 1) {
      add({i}, {own.front()});
    }
    for (std::size_t j = i + 1; count > 2 && j < count; ++j) {
      add({i, j}, own_axes(stage, {i, j}));
    }
  }
  std::ranges::stable_sort(found, {}, &Series::cost);
  found.resize(std::min(found.size(), count > max_searched_factors ? 1 : found.size()));
  return found;
}

void search(const Series& series, double max_elements, Series& best) {
  if (series.cost() < best.cost()) {
    best = series;
  }
  for (const Series& next : next_splits(series, max_elements)) {
    if (next.spent < best.cost()) {
      search(next, max_elements, best);
    }
  }
}

std::vector<Stage> factor_stage(const Stage& stage, std::vector<tensor::Tensor>& tensors) {
  const std::vector<Access> factors = factors_of(stage);
  if (factors.empty() || factors.size() > max_factors) {
    return {};
  }
  double max_elements = std::max(ample_elements, static_cast<double>(tensors[stage.write.tensor].elements()));
  for (const Access& factor : factors) {
    max_elements = std::max(max_elements, static_cast<double>(tensors[factor.tensor].elements()));
  }
  Series plain{tensors, {stage}};
  set_factors(plain.stages.back(), factors);
  Series best = plain;
  search(plain, max_elements, best);
  if (best.cost() > max_cost_share * plain.cost()) {
    return {};
  }
  tensors = std::move(best.tensors);
  return std::move(best.stages);
}

} // namespace

std::optional<tensor::Program> factored(const tensor::Program& program) {
  return rewrite_stages(program, factor_stage);
}

} // namespace ridgeline::schedule
