// A space whose constraints are formulas.
#pragma once

#include "core/space/formula.h"
#include "core/space/space.h"

namespace ridgeline {

// A config is valid if every constraint is true for it; one that divides by zero is not. Throws InputError,
// naming the constraint at which no config is left.
[[nodiscard]] Space constrained_space(const std::vector<Knob>& knobs,
                                      const std::vector<Formula>& constraints);

} // namespace ridgeline
