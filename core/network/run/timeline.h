// One call of a network as a trace, with a range for each layer.
#pragma once

#include "core/network/run/messages.h"
#include "core/network/tune/layer_report.h"
#include "core/profiler/trace/trace.h"

namespace ridgeline::network {

// `rows` are the steps that `timing` timed.
[[nodiscard]] trace::Trace timeline_of(const std::string& name, const std::vector<Row>& rows,
                                       const Timing& timing);

} // namespace ridgeline::network
