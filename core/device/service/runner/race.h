// The final race. Its first part picks the winner, and its second times that one alone with the vendor
// library, so the reported figure owes nothing to the luck that chose it.
#pragma once

#include "core/device/measure/workers/messages.h"
#include "core/device/service/runner/stopwatch.h"
#include "core/device/service/runner/vendor_timing.h"

namespace ridgeline::measure {

// The fastest comes first. Placing::image is a position in `entrants`, which must not be empty, and the times
// are relative to the first entrant's. It takes its share of the time until `end_s`.
[[nodiscard]] std::vector<Placing> rank_entrants(Stopwatch& stopwatch, std::vector<Contender>& entrants,
                                                 double end_s);

// `vendor` may be null. The reply's times are on the scale where the winner takes `best_time_s`, or its own
// time if that is 0.
[[nodiscard]] RaceReply time_winner(Stopwatch& stopwatch, std::vector<Placing> placings, Contender& winner,
                                    Contender* vendor, VendorTiming& vendor_timing, double best_time_s,
                                    double end_s);

} // namespace ridgeline::measure
