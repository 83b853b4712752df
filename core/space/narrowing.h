// A user's choice to search only some values of some knobs. A narrowed space keeps all its knobs and values,
// so a config means the same inside and outside it.
#pragma once

#include "core/space/config.h"

#include <map>

namespace ridgeline {

// For each narrowed knob, by its place among the knobs: the positions still allowed, ascending. A pin is one
// position. Empty for the whole space.
using Narrowing = std::map<std::size_t, std::vector<std::uint32_t>>;

[[nodiscard]] bool admits(const Narrowing& narrowing, const Config& config);

// Sorts the positions, and drops knobs that keep every value. Throws InputError if a knob is left with no
// value, or a knob or a position does not exist.
[[nodiscard]] Narrowing tidied(const std::vector<Knob>& knobs, Narrowing narrowing);

// Applies terms to `before`. Each replaces what held for its knob: "mr=4,6" lists values, "kc=64..256" is a
// range of numbers, and "mr=all" frees the knob. The term "all" frees every knob. Throws InputError.
[[nodiscard]] Narrowing parse_narrowing(const std::vector<Knob>& knobs, const std::vector<std::string>& terms,
                                        Narrowing before = {});
// One term for each narrowed knob.
[[nodiscard]] std::vector<std::string> terms_of(const std::vector<Knob>& knobs, const Narrowing& narrowing);

} // namespace ridgeline
