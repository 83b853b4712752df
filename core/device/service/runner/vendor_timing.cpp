#include "core/device/service/runner/vendor_timing.h"

#include "core/device/measure/workers/statistics.h"

#include <cmath>

namespace ridgeline::measure {
namespace {

constexpr double surprising_ratio = 1.25;
constexpr double max_firm_interval = 0.05;

} // namespace

void VendorTiming::add(const Contender& vendor, double vendor_s, const Contender& kernel, double kernel_s) {
  if (!vendor.is_disturbed && !kernel.is_disturbed) {
    log_ratios_.push_back(std::log(vendor_s / kernel_s));
  }
}

bool VendorTiming::is_surprising(double kernel_time_s) const {
  return reported_s_ && !log_ratios_.empty() &&
         std::abs(median(log_ratios_) - std::log(*reported_s_ / kernel_time_s)) > std::log(surprising_ratio);
}

void VendorTiming::report(double kernel_time_s, Calibration& calibration) {
  if (log_ratios_.size() < 2) {
    return;
  }
  const double interval = median_interval(log_ratios_);
  if (interval <= std::max(max_firm_interval, reported_interval_)) {
    calibration.vendor_time_s = reported_s_ = kernel_time_s * std::exp(median(log_ratios_));
    calibration.vendor_ci_s = *reported_s_ * interval;
    reported_interval_ = interval;
  }
}

} // namespace ridgeline::measure
