// What one lane looks like in a viewport: the events that are wide enough to see, and for the rest how busy
// each pixel column is. The cost follows the viewport's width, since dense stretches are read from the lane's
// blocks and never from its events.
#pragma once

#include "core/profiler/trace/trace.h"
#include "widgets/timeline/painting/viewport.h"

namespace ridgeline::widgets {

struct Coverage {
  static constexpr double min_box = 4; // Pixels.

  struct Box {
    int left = 0; // Both are cut to the viewport.
    int right = 0;
    std::uint32_t event = 0;
  };

  std::vector<Box> boxes;
  std::vector<float> busy;        // The share of each column that narrow events fill. Over 0 if it has any.
  std::vector<trace::Kind> kinds; // Of the one that fills most, roughly.
};

// Reuses the room that `coverage` has.
void cover(const trace::Lane& lane, const Viewport& viewport, Coverage& coverage);

// The lanes that are busy in each of so many equal parts of the trace, as a share of the most in any part.
[[nodiscard]] std::vector<float> activity_of(const trace::Trace& trace, bool on_gpu, int parts);

} // namespace ridgeline::widgets
