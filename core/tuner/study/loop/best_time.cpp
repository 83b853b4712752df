#include "core/tuner/study/loop/best_time.h"

#include "core/device/measure/workers/statistics.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::study {
namespace {

constexpr double low_quantile = 0.1;

constexpr std::size_t max_recalled_samples = 1000;

} // namespace

void BestTime::add(std::span<const double> samples_s) {
  samples_s_.insert(samples_s_.end(), samples_s.begin(), samples_s.end());
}

void BestTime::add_settled(std::span<const double> samples_s) {
  settled_s_.insert(settled_s_.end(), samples_s.begin(), samples_s.end());
}

void BestTime::recall(double time_s, std::size_t samples) {
  samples_s_.assign(std::clamp<std::size_t>(samples, 1, max_recalled_samples), time_s);
  recalled_ = samples_s_.size();
}

void BestTime::replace_kernel(double now_s) {
  std::erase_if(bounds_, [&](const Bound& bound) { return bound.until_s < now_s; });
  if (const std::optional<double> time_s = own_s()) {
    bounds_.push_back({*time_s, now_s + spell_s_});
  }
  samples_s_.clear();
  settled_s_.clear();
  recalled_ = 0;
}

std::optional<double> BestTime::own_s() const {
  const double time_s = std::min(samples_s_.empty() ? HUGE_VAL : measure::quantile(samples_s_, low_quantile),
                                 settled_s_.empty() ? HUGE_VAL : measure::quantile(settled_s_, low_quantile));
  return time_s < HUGE_VAL ? std::optional(time_s) : std::nullopt;
}

std::optional<double> BestTime::interval() const {
  std::vector<double> all = settled_s_;
  all.insert(all.end(), samples_s_.begin() + static_cast<std::ptrdiff_t>(recalled_), samples_s_.end());
  return all.size() < 2 ? std::nullopt
                        : std::optional(measure::quantile_interval(all, low_quantile) /
                                        measure::quantile(all, low_quantile));
}

std::optional<double> BestTime::time_s(double now_s) const {
  std::optional<double> time_s = own_s();
  for (const Bound& bound : bounds_) {
    if (time_s && bound.until_s >= now_s) {
      time_s = std::min(*time_s, bound.time_s);
    }
  }
  return time_s;
}

} // namespace ridgeline::study
