#include "core/library/store/records.h"

#include "core/base/speed_up.h"

#include <array>
#include <cmath>
#include <fmt/core.h>

namespace ridgeline::store {

namespace {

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
  return is_supported_speed_up(ratio, vendor_spread(baseline)) ? std::optional(ratio) : std::nullopt;
}

std::string Study::vendor_ratio_text() const {
  const std::optional<double> ratio = vendor_ratio();
  return ratio ? speed_up_text(*ratio, vendor_spread(baseline)) : "";
}

} // namespace ridgeline::store
