// A study's trials as flat columns. Whatever looks at every trial reads these rather than the trials, whose
// configs lie all over the heap; `brush_p95_ms_100k` in `window_bench` earned that.
#pragma once

#include "core/space/trial/trial.h"

namespace ridgeline::analysis {

// For each trial, whether it counts.
using Mask = std::vector<std::uint8_t>;

struct Columns {
  std::vector<Knob> knobs;
  std::vector<std::vector<std::uint32_t>> positions; // For each knob, each trial's value.
  // Trial::cost, which is the time unless the study has another objective. 0 for a failure.
  std::vector<double> time_s;
  std::vector<Status> statuses;
  std::vector<float> relative_errors; // Below 0 where none was measured.

  Columns() = default;
  explicit Columns(std::vector<Knob> of_knobs) : knobs(std::move(of_knobs)), positions(knobs.size()) {}

  void add(const Trial& trial);
  [[nodiscard]] std::size_t size() const { return time_s.size(); }
};

// The time of the slowest among the fastest `share` of the ok trials, of which there is at least one. Empty
// if no trial is ok.
[[nodiscard]] std::optional<double> time_of_fastest(const Columns& columns, const Mask& mask, double share);

} // namespace ridgeline::analysis
