// Guesses a tiling's time from registers, issue ports and caches, before anything is measured. It only has to
// rank configs well enough that the first trials are good, and its figures are never shown.
#pragma once

#include "core/compiler/schedule/cpu/nest_space.h"

namespace ridgeline::schedule {

[[nodiscard]] double estimate_cycles(const NestSpace& space, const Tiling& tiling);

} // namespace ridgeline::schedule
