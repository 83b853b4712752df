// The least time that the hardware allows a study's best kernel: by its arithmetic, or by the bytes that it
// must move.
#pragma once

#include "core/explain/ceilings.h"

namespace ridgeline::analysis {

struct Roof {
  std::string name; // "peak", or a level of memory.
  double time_s = 0;
  std::string basis; // A sentence on what was measured.

  [[nodiscard]] bool is_memory() const { return name != "peak"; }
};

// Whether so much data must come from memory, however fast that would make it.
[[nodiscard]] bool dwarfs_caches(double bytes, const Target& target);
// Whether `roof_of` has a use for the ceilings.
[[nodiscard]] bool may_be_memory_bound(const store::Study& study);
[[nodiscard]] std::optional<Roof> roof_of(const store::Study& study, const Ceilings& ceilings);

} // namespace ridgeline::analysis
