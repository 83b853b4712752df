// A brush is a stretch of an axis, and has no state of its own: a drag writes the window's filter, and what
// is drawn is read back from it. So typed words show as brushes, and brushes as words.
#pragma once

#include "widgets/chart/result_scale.h"
#include "widgets/state/filter.h"

namespace ridgeline::widgets {

// Heights on an axis, from 0 to 1.
struct Stretch {
  double low = 0;
  double high = 1;
  bool operator==(const Stretch&) const = default;
};

// Keeps the knob's values in the stretch, or the nearest if it has none. The whole axis takes the brush away.
[[nodiscard]] Filter brush_knob(Filter filter, const std::vector<Knob>& knobs, std::size_t knob,
                                Stretch stretch);
// A stretch that reaches an end is open there, so it will take in a new best.
[[nodiscard]] Filter brush_result(Filter filter, const ResultScale& scale, Stretch stretch);

// One for each run of values that the filter keeps. Empty if it keeps them all.
[[nodiscard]] std::vector<Stretch> knob_brushes(const Filter& filter, const std::vector<Knob>& knobs,
                                                std::size_t knob);
[[nodiscard]] std::vector<Stretch> result_brushes(const Filter& filter, const ResultScale& scale);

} // namespace ridgeline::widgets
