#include "widgets/space/bundles.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {
namespace {

// No axis is tall enough to tell more heights apart.
constexpr std::uint32_t max_heights = 64;

// An axis's heights, and each trial's among them.
struct Rungs {
  std::uint32_t count = 0;
  std::vector<std::uint8_t> of_trial; // `count` for a trial that does not reach the axis.
};

Rungs knob_rungs(const analysis::Columns& columns, std::size_t knob) {
  const std::size_t values = columns.knobs[knob].values.size();
  Rungs rungs{.count = static_cast<std::uint32_t>(std::min<std::size_t>(values, max_heights)),
              .of_trial = std::vector<std::uint8_t>(columns.size())};
  std::vector<std::uint8_t> of_value(values);
  for (std::size_t position = 0; position < values; ++position) {
    of_value[position] = position * rungs.count / values;
  }
  std::ranges::transform(columns.positions[knob], rungs.of_trial.begin(),
                         [table = of_value.data()](std::uint32_t position) { return table[position]; });
  return rungs;
}

// The trial that stands for a segment: the fastest that passes, else a failed one that passes, else any.
struct Champion {
  float rank = std::numeric_limits<float>::lowest();
  std::uint32_t trial = 0;
};

constexpr float failed_rank = -1;
constexpr float hidden_rank = -2;

std::vector<Champion> find_champions(const Rungs& left, const Rungs& right, const std::vector<float>& ranks) {
  const std::size_t width = right.count + 1;
  std::vector<Champion> champions(left.count * width);
  for (std::uint32_t trial = 0; trial < ranks.size(); ++trial) {
    Champion& champion = champions[left.of_trial[trial] * width + right.of_trial[trial]];
    if (ranks[trial] > champion.rank) {
      champion = {ranks[trial], trial};
    }
  }
  std::erase_if(champions, [&](const Champion& champion) {
    return champion.rank < hidden_rank || right.of_trial[champion.trial] == right.count;
  });
  return champions;
}

} // namespace

std::vector<std::size_t> varied_knobs(const std::vector<Knob>& knobs) {
  std::vector<std::size_t> varied;
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    if (knobs[knob].values.size() > 1) {
      varied.push_back(knob);
    }
  }
  return varied;
}

double height_of(const Knob& knob, std::uint32_t position) {
  return position / static_cast<double>(knob.values.size() - 1);
}

std::vector<Segment> bundle(const analysis::Columns& columns, const analysis::Mask& mask,
                            const ResultScale& scale) {
  const std::vector<std::size_t> knobs = varied_knobs(columns.knobs);
  if (knobs.empty()) {
    return {};
  }
  std::vector<float> ranks(columns.size());
  Rungs results{.count = max_heights, .of_trial = std::vector<std::uint8_t>(columns.size(), max_heights)};
  for (std::size_t trial = 0; trial < columns.size(); ++trial) {
    float share = failed_rank;
    if (columns.time_s[trial] > 0) {
      share = static_cast<float>(scale.share_of(columns.time_s[trial]));
      results.of_trial[trial] = static_cast<std::uint8_t>(share * (max_heights - 1));
    }
    ranks[trial] = mask[trial] != 0 ? share : hidden_rank;
  }

  const auto height = [&](std::size_t axis, std::size_t trial) {
    return axis < knobs.size() ? height_of(columns.knobs[knobs[axis]], columns.positions[knobs[axis]][trial])
                               : scale.share_of(columns.time_s[trial]);
  };
  std::vector<Segment> segments;
  Rungs left = knob_rungs(columns, knobs.front());
  for (std::size_t axis = 0; axis < knobs.size(); ++axis) {
    Rungs right = axis + 1 < knobs.size() ? knob_rungs(columns, knobs[axis + 1]) : results;
    for (const auto& [rank, trial] : find_champions(left, right, ranks)) {
      segments.push_back({.axis = axis,
                          .from = height(axis, trial),
                          .to = height(axis + 1, trial),
                          .trial = rank > hidden_rank ? std::optional<std::size_t>(trial) : std::nullopt,
                          .share = std::max(rank, failed_rank)});
    }
    left = std::move(right);
  }
  std::ranges::stable_sort(segments, {},
                           [](const Segment& each) { return each.trial ? each.share : hidden_rank; });
  return segments;
}

QPointF AxesLayout::point(std::size_t axis, double height) const {
  return {std::floor(plot.left() + static_cast<double>(axis) * gap()) + 0.5,
          plot.bottom() - height * plot.height()};
}

std::optional<std::size_t> AxesLayout::axis_near(const QPointF& at) const {
  const double steps =
      std::clamp(std::round((at.x() - plot.left()) / gap()), 0.0, static_cast<double>(axes - 1));
  const auto axis = static_cast<std::size_t>(steps);
  const bool near = std::abs(point(axis, 0).x() - at.x()) <= std::min(12.0, gap() / 4);
  return near && at.y() > plot.top() - 20 && at.y() < plot.bottom() + 20 ? std::optional(axis) : std::nullopt;
}

std::optional<std::size_t> AxesLayout::trial_near(const std::vector<Segment>& segments,
                                                  const QPointF& at) const {
  std::optional<std::size_t> nearest;
  double minimum = 6;
  for (const Segment& segment : segments) {
    const QPointF from = point(segment.axis, segment.from);
    const QPointF run = point(segment.axis + 1, segment.to) - from;
    const QPointF off = at - from;
    if (segment.trial && off.x() >= 0 && off.x() <= run.x()) {
      // Of lines that are as good as under the mouse, the last is the one on top.
      const double distance =
          std::max(1.0, std::abs(off.x() * run.y() - off.y() * run.x()) / std::hypot(run.x(), run.y()));
      if (distance <= minimum) {
        minimum = distance;
        nearest = segment.trial;
      }
    }
  }
  return nearest;
}

} // namespace ridgeline::widgets
