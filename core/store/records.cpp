#include "core/store/records.h"

#include <array>
#include <cmath>
#include <fmt/core.h>

namespace ridgeline::store {

namespace {

constexpr double max_plain_spread = 1.1;

// The factor from the speed-up to the ends of its interval.
double vendor_spread(const Baseline& baseline) {
  return baseline.vendor_ci_s > 0 ? std::exp(baseline.vendor_ci_s / baseline.vendor_time_s.value_or(HUGE_VAL))
                                  : 1;
}

} // namespace

const char* to_string(State state) {
  constexpr std::array names{"running", "paused", "done", "stopped", "interrupted", "failed"};
  return names.at(static_cast<std::size_t>(state));
}

const char* to_string(Request request) {
  constexpr std::array names{"run", "pause", "stop"};
  return names.at(static_cast<std::size_t>(request));
}

std::optional<double> Study::vendor_ratio() const {
  if (!best || best->time_s <= 0) {
    return std::nullopt;
  }
  const std::optional<double> vendor_s = best->vendor_time_s ? best->vendor_time_s : baseline.vendor_time_s;
  if (!vendor_s) {
    return std::nullopt;
  }
  const double ratio = *vendor_s / best->time_s;
  const double spread = vendor_spread(baseline);
  return spread > max_plain_spread && std::abs(std::log(ratio)) < std::log(spread) ? std::nullopt
                                                                                   : std::optional(ratio);
}

std::string Study::vendor_ratio_text() const {
  const std::optional<double> ratio = vendor_ratio();
  const double spread = vendor_spread(baseline);
  if (!ratio) {
    return "";
  }
  if (spread > max_plain_spread) {
    return *ratio > 1 ? fmt::format("≥{:.2f}×", *ratio / spread) : fmt::format("≤{:.2f}×", *ratio * spread);
  }
  const std::string text = fmt::format("{:.2f}×", *ratio);
  return text != "1.00×" && std::abs(std::log(*ratio)) < std::log(spread) ? "≈1×" : text;
}

} // namespace ridgeline::store
