#include "widgets/chart/scale.h"

#include <algorithm>
#include <numeric>

namespace ridgeline::widgets {

Scale linear_scale(double high, int max_steps, double min_step) {
  if (!(high > 0) || !std::isfinite(high)) {
    high = 1;
  }
  const double rough = std::max(high / std::max(max_steps, 1), min_step);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) {
    if (factor * decade >= rough * (1 - 1e-9)) {
      step = factor * decade;
    }
  }
  Scale scale;
  const int steps = std::max(1, static_cast<int>(std::ceil(high / step - 1e-9)));
  for (int i = 0; i <= steps; ++i) {
    scale.ticks.push_back(i * step);
  }
  scale.high = scale.ticks.back();
  return scale;
}

Scale log_scale(double low, double high, int max_steps) {
  if (!(low > 0) || !(high >= low) || !std::isfinite(high)) {
    low = 1;
    high = 10;
  }
  const double decades = std::log10(high / low);
  const int steps = std::max(max_steps, 1);
  const std::vector<double> factors =
      3 * decades <= steps ? std::vector<double>{1, 2, 5} : std::vector<double>{1};
  const int stride = std::max(1, static_cast<int>(std::ceil(decades / steps)));

  Scale scale{.logarithmic = true};
  for (auto power = static_cast<int>(std::floor(std::log10(low)));; power += stride) {
    for (const double factor : factors) {
      const double tick = factor * std::pow(10, power);
      if (tick <= low) {
        scale.ticks.clear();
      }
      scale.ticks.push_back(tick);
      if (tick >= high && scale.ticks.size() > 1) {
        scale.low = scale.ticks.front();
        scale.high = tick;
        return scale;
      }
    }
  }
}

std::vector<double> spread_labels(std::vector<double> places, double gap, double first) {
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&places](std::size_t label) { return places[label]; });

  // Labels that touch form a run, which is centred on where they want to be.
  struct Run {
    double start = 0;
    double count = 1;
  };
  std::vector<Run> runs;
  for (const std::size_t label : order) {
    Run run{.start = std::max(places[label], first)};
    while (!runs.empty() && runs.back().start + runs.back().count * gap > run.start) {
      const Run before = runs.back();
      runs.pop_back();
      const double count = before.count + run.count;
      const double start =
          (before.start * before.count + (run.start - before.count * gap) * run.count) / count;
      run = {.start = std::max(start, first), .count = count};
    }
    runs.push_back(run);
  }
  auto label = order.begin();
  for (const Run& run : runs) {
    for (int i = 0; i < run.count; ++i) {
      places[*label++] = run.start + i * gap;
    }
  }
  return places;
}

} // namespace ridgeline::widgets
