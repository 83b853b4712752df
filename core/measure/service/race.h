// The final race. Its first part picks the winner, and its second times that one alone with the vendor
// library, so the reported figure owes nothing to the luck that chose it.
#pragma once

#include "core/measure/messages.h"
#include "core/measure/service/stopwatch.h"

namespace ridgeline::measure {

// Placing::image is a position in `entrants`, which must not be empty. `vendor` may be null.
[[nodiscard]] RaceReply run_race(Stopwatch& stopwatch, std::vector<Contender>& entrants, Contender* vendor,
                                 double end_s);

} // namespace ridgeline::measure
