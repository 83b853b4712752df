#include "core/base/speed_up.h"

#include <cmath>
#include <fmt/core.h>

namespace ridgeline {
namespace {

constexpr double max_plain_spread = 1.1;

bool includes_one(double ratio, double spread) {
  return std::abs(std::log(ratio)) < std::log(spread);
}

} // namespace

bool is_supported_speed_up(double ratio, double spread) {
  return spread <= max_plain_spread || !includes_one(ratio, spread);
}

std::string speed_up_text(double ratio, double spread) {
  if (includes_one(ratio, spread)) {
    return spread <= max_plain_spread ? "≈1×" : "";
  }
  if (spread > max_plain_spread) {
    return ratio > 1 ? fmt::format("≥{:.2f}×", ratio / spread) : fmt::format("≤{:.2f}×", ratio * spread);
  }
  return fmt::format("{:.2f}×", ratio);
}

} // namespace ridgeline
