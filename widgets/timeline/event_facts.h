// What there is to say of one event, and what could be tuned from it.
#pragma once

#include "core/profiler/reports/report.h"
#include "core/tuner/study/traces/traced_task.h"
#include "widgets/timeline/finding.h"

namespace ridgeline::widgets {

// Two columns of text. `links` are those that the event is an end of.
[[nodiscard]] trace::Report facts_of(const trace::Trace& trace, const Spot& spot,
                                     std::span<const Link> links);

using Tunable = std::variant<std::monostate, study::TracedTask, Launch>;

// The task of the operator that it is, lies in or was launched from; or else a kernel's own launch.
[[nodiscard]] Tunable tunable_of(const trace::Trace& trace, const Spot& spot, std::span<const Link> links);

} // namespace ridgeline::widgets
