// A filter in the words that `parse_filter` reads, so that one made by a gesture can be seen and edited.
#pragma once

#include "widgets/state/filter.h"

namespace ridgeline::widgets {

// Bounds on the result are rounded outwards, to four digits.
[[nodiscard]] std::string filter_words(const Filter& filter, const store::Study& study);
// "mr=6,8" or "kc>=128". Some value must be hidden.
[[nodiscard]] std::string knob_words(const Knob& knob, const std::vector<bool>& hidden);
// In double quotes where it has a space, a comma or a sign.
[[nodiscard]] std::string filter_quote(const std::string& text);

} // namespace ridgeline::widgets
