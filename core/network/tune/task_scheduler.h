// The loop of a network's study: rounds for its tasks, and between them, heats that time the whole.
#pragma once

#include "core/network/lower/net.h"
#include "core/network/tune/tuning.h"

namespace ridgeline::network {

struct Run {
  store::Study study; // In the library, and claimed.
  Ledger ledger;
  const Network& network;
  measure::DeviceInfo device;
  double began_s = 0;
};

// The one knob of a network's own trials, which says what kind of lineup each was.
[[nodiscard]] Knob lineup_knob();

store::Study run_rounds(store::Library& library, Run run, const Hooks& hooks);

} // namespace ridgeline::network
