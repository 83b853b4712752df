#include "widgets/space/brush.h"

#include "widgets/space/bundles.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {

Filter brush_knob(Filter filter, const std::vector<Knob>& knobs, std::size_t knob, Stretch stretch) {
  const auto top = static_cast<double>(knobs[knob].values.size() - 1);
  // A value just outside the stretch was meant to be in it.
  const double slack = std::min(0.3, 0.03 * top);
  double first = std::max(0.0, std::ceil(stretch.low * top - slack));
  double last = std::min(top, std::floor(stretch.high * top + slack));
  if (first > last) {
    first = last = std::clamp(std::round((stretch.low + stretch.high) / 2 * top), 0.0, top);
  }
  std::vector<bool> hidden(knobs[knob].values.size(), true);
  std::fill(hidden.begin() + std::lround(first), hidden.begin() + std::lround(last) + 1, false);
  filter.hide_values(knob, std::move(hidden));
  return filter;
}

Filter brush_result(Filter filter, const ResultScale& scale, Stretch stretch) {
  filter.min_time_s = stretch.high >= 1 ? Filter().min_time_s : scale.time_at(std::max(stretch.high, 1e-3));
  filter.max_time_s = stretch.low <= 0 ? Filter().max_time_s : scale.time_at(std::min(stretch.low, 1 - 1e-9));
  return filter;
}

std::vector<Stretch> knob_brushes(const Filter& filter, const std::vector<Knob>& knobs, std::size_t knob) {
  std::vector<Stretch> runs;
  for (std::uint32_t position = 0; filter.limits(knob) && position < knobs[knob].values.size(); ++position) {
    if (!filter.hides(knob, position)) {
      const double height = height_of(knobs[knob], position);
      if (position == 0 || filter.hides(knob, position - 1)) {
        runs.push_back({.low = height});
      }
      runs.back().high = height;
    }
  }
  return runs;
}

std::vector<Stretch> result_brushes(const Filter& filter, const ResultScale& scale) {
  if (!filter.bounds_time() || filter.min_time_s > filter.max_time_s) {
    return {};
  }
  const auto height = [&scale](double time_s) {
    return std::clamp(scale.share_of(std::max(time_s, 1e-300)), 0.0, 1.0);
  };
  return {{height(filter.max_time_s), height(filter.min_time_s)}};
}

} // namespace ridgeline::widgets
