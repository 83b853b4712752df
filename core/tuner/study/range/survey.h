// From configs to checked pieces. It builds each config as a kernel for the whole range, times the kernels in
// turn at many sizes, covers the range with the fewest, and checks those at sizes that had no part in the
// choice. The kernels that were timed and checked are the ones that an export ships.
#pragma once

#include "core/device/measure/problem.h"
#include "core/device/measure/size_runner.h"
#include "core/tuner/study/range/cover.h"

namespace ridgeline::study {

// The result of one size's own study.
struct TunedSize {
  SizeValues sizes;
  std::string config; // As `--config` takes it.
  double time_s = 0;
};

struct SurveyPlan {
  Task task;
  measure::DeviceInfo device;
  measure::DeviceOptions options;
  std::vector<TunedSize> tuned;
  std::vector<std::string> configs; // More to try, after those of the tuned sizes.
  bool may_add_configs = true;      // The model's choices too.
  // To aim for. The tuned sizes, the ends of each piece and one untuned size are measured however long it
  // takes.
  double time_s = 0;
  std::stop_token stop;
  std::function<bool()> may_go_on; // Asked before each size that could be left out.
};

struct Surveyed {
  RangeReport report; // Only its kernels, pieces, points and rejections.
  std::size_t checked_sizes = 0;
  std::optional<double> relative_error; // The highest at those sizes.
};

// Empty if it was stopped. Throws WorkError if no config gives a kernel that works.
[[nodiscard]] std::optional<Surveyed> survey_range(const SurveyPlan& plan);

// With the work of one call, and no times.
[[nodiscard]] SizePoint blank_point(const Task& ranged, const SizeValues& sizes);

} // namespace ridgeline::study
