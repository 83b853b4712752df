// The speed at which a device reads each level of its memory. It is measured once, with the bandwidth sweep's
// `cache` kernel, and kept under ridgeline/ceilings in the XDG cache folder.
#pragma once

#include "core/library/store/records.h"

#include <stop_token>

namespace ridgeline::analysis {

struct Ceiling {
  std::string level; // As Level::name.
  double bytes_per_s = 0;
  double working_set_bytes = 0; // That it was measured on.
};

struct Ceilings {
  std::vector<Ceiling> levels; // The nearest first.
  double measured_unix_s = 0;
  std::string missing; // Why there are none.

  // 0 if that level has no ceiling.
  [[nodiscard]] double bytes_per_s(const std::string& level) const;
};

// For the study's device, instructions and threads. Measuring takes a second or two, and the device's lock.
[[nodiscard]] Ceilings ceilings_for(const store::Study& study, bool afresh = false,
                                    const std::stop_token& stop = {});

} // namespace ridgeline::analysis
