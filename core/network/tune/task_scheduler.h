// The loop of a network's study: rounds for its tasks, and between them, end-to-end runs that time the whole.
#pragma once

#include "core/network/lower/net.h"
#include "core/network/tune/tuning.h"

namespace ridgeline::network {

struct Run {
  store::Study study; // In the library, and claimed.
  LayerReport layer_report;
  const Network& network;
  measure::DeviceInfo device;
  double began_s = 0;
};

// The one knob of a network's own trials, which says what kind of candidate plan each was.
[[nodiscard]] Knob plan_knob();

store::Study schedule_tasks(store::Library& library, Run run, const Hooks& hooks);

} // namespace ridgeline::network
