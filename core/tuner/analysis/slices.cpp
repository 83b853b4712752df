#include "core/tuner/analysis/slices.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::analysis {
namespace {

// Between the two nearest times, where it falls between them. Reorders `times`.
double quantile_of(std::span<double> times, double share) {
  const double rank = share * static_cast<double>(times.size() - 1);
  const auto below = times.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(times, below);
  const double over = rank - static_cast<double>(below - times.begin());
  return over > 0 ? *below + over * (*std::min_element(below + 1, times.end()) - *below) : *below;
}

// Walks the tree of valid configs as deep as the later of two knobs.
struct PairWalk {
  const Space& space;
  std::size_t first;
  std::size_t second;
  std::int64_t steps_left;
  Config config = Config(space.knobs().size());
  std::vector<bool> unseen =
      std::vector<bool>(space.knobs()[first].values.size() * space.knobs()[second].values.size(), true);

  // Gives false if the steps ran out.
  bool visit(std::size_t knob) {
    if (knob > std::max(first, second)) {
      unseen[config[first] * space.knobs()[second].values.size() + config[second]] = false;
      return true;
    }
    steps_left -= std::ssize(space.knobs()[knob].values);
    return steps_left >= 0 && std::ranges::all_of(space.allowed(config, knob), [&](std::uint32_t position) {
             config[knob] = position;
             return visit(knob + 1);
           });
  }
};

} // namespace

std::vector<Group> group_by(const Columns& columns, const Mask& mask, std::span<const std::size_t> knobs) {
  std::vector<std::uint32_t> cells(columns.size());
  std::size_t count = 1;
  for (const std::size_t knob : knobs) {
    const auto values = static_cast<std::uint32_t>(columns.knobs[knob].values.size());
    std::ranges::transform(cells, columns.positions[knob], cells.begin(),
                           [values](std::uint32_t cell, std::uint32_t own) { return cell * values + own; });
    count *= values;
  }

  std::vector<Group> groups(count);
  for (std::size_t index = 0; index < cells.size(); ++index) {
    Group& group = groups[cells[index]];
    const double time_s = columns.time_s[index];
    ++group.trials;
    if (mask[index] == 0) {
      continue;
    }
    if (time_s > 0 ? group.ok == 0 || time_s < group.best_s : !group.best) {
      group.best = index;
      group.best_s = time_s;
    }
    ++(time_s > 0 ? group.ok : group.failed);
  }

  // Each group's times, side by side.
  std::vector<std::size_t> ends(count);
  std::transform_exclusive_scan(groups.begin(), groups.end(), ends.begin(), std::size_t{0}, std::plus(),
                                [](const Group& group) { return static_cast<std::size_t>(group.ok); });
  std::vector<double> times_s(columns.size());
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (mask[index] != 0 && columns.time_s[index] > 0) {
      times_s[ends[cells[index]]++] = columns.time_s[index];
    }
  }
  for (std::size_t cell = 0; cell < count; ++cell) {
    if (Group& group = groups[cell]; group.ok > 0) {
      const std::span own = std::span(times_s).first(ends[cell]).last(group.ok);
      group.median_s = quantile_of(own, 0.5);
      group.lower_quartile_s = quantile_of(own, 0.25);
      group.upper_quartile_s = quantile_of(own, 0.75);
    }
  }
  return groups;
}

std::vector<bool> invalid_pairs(const Space& space, std::size_t first, std::size_t second,
                                std::int64_t max_steps) {
  PairWalk walk{.space = space, .first = first, .second = second, .steps_left = max_steps};
  return walk.visit(0) ? walk.unseen : std::vector<bool>(walk.unseen.size());
}

std::vector<Bin> histogram(const Columns& columns, const Mask& mask, std::span<const double> edges_s) {
  if (edges_s.size() < 2) {
    return {};
  }
  const std::span inner = edges_s.subspan(1, edges_s.size() - 2);
  std::vector<Bin> bins(edges_s.size() - 1);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (const double time_s = columns.time_s[index]; time_s > 0) {
      Bin& bin = bins[std::ranges::lower_bound(inner, time_s) - inner.begin()];
      ++bin.trials;
      bin.kept += mask[index] != 0 ? 1 : 0;
    }
  }
  return bins;
}

} // namespace ridgeline::analysis
