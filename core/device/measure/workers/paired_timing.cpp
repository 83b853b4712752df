#include "core/device/measure/workers/paired_timing.h"

#include "core/device/measure/workers/statistics.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::measure {
namespace {

// Even on a quiet machine, one pair is not trusted to better than this.
constexpr double min_noise = 0.01;
// After n pairs, a config is dropped if it is slower by this over n squared.
constexpr double drop_margin = 0.25;
// A win needs many pairs if they are cheap, and few if they are not.
constexpr std::size_t min_winning_pairs = 4;
constexpr std::size_t usual_winning_pairs = 10;
constexpr std::size_t max_pairs = 40;
constexpr double patience_s = 0.15;
constexpr std::size_t max_slow_pairs = 6;
// A slow pair averages out its own noise, so the margin is narrower, and a gain within the noise is not
// pursued.
constexpr double slow_margin_divisor = 8;
// A pair this slow is too dear to repeat for a config that has lost it.
constexpr double very_slow_pair_s = 0.2;
// A config that only ties is not worth long.
constexpr std::size_t max_tied_pairs = 6;
// Keeps two times in order when they are as good as equal.
constexpr double hair = 1.0001;

} // namespace

void PairedTiming::add(double candidate_s, double control_s, double spent_s) {
  log_ratios_.push_back(std::log(candidate_s / control_s));
  spent_s_ += spent_s;
}

double PairedTiming::interval() const {
  return median_interval(log_ratios_);
}

bool PairedTiming::is_won() const {
  const std::size_t pairs = log_ratios_.size();
  const double gain = -median(log_ratios_);
  const bool enough =
      repeat_ > 0 || pairs >= (spent_s_ > patience_s ? min_winning_pairs : usual_winning_pairs);
  return enough && gain > std::max(interval(), min_noise / std::sqrt(static_cast<double>(pairs)));
}

bool PairedTiming::is_over() const {
  const std::size_t pairs = log_ratios_.size();
  if (repeat_ > 0 || pairs == 0) {
    return pairs >= static_cast<std::size_t>(std::max(repeat_, 1));
  }
  const double loss = median(log_ratios_);
  if (pairs == 1 && loss > 0 && spent_s_ > very_slow_pair_s) {
    return true;
  }
  const bool slow_pairs = spent_s_ > patience_s;
  // One interrupted sample must not sink a good config, so the test is on its best pair.
  const double min_loss = std::ranges::min(log_ratios_);
  if (min_loss > drop_margin / static_cast<double>(pairs * pairs) / (slow_pairs ? slow_margin_divisor : 1) ||
      (loss > (slow_pairs ? -min_noise : 0) && pairs >= (slow_pairs ? 2 : max_tied_pairs))) {
    return true;
  }
  return (pairs >= min_winning_pairs && is_won()) || pairs >= (slow_pairs ? max_slow_pairs : max_pairs);
}

double PairedTiming::time_s(double best_s, double min_s) const {
  return is_won() ? std::max(best_s * ratio(), std::min(min_s, best_s / hair)) : best_s * ratio();
}

double PairedTiming::ratio() const {
  const double measured = std::exp(median(log_ratios_));
  return is_won() ? measured : std::max(measured, hair);
}

} // namespace ridgeline::measure
