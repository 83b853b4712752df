// One call of a network as a trace, with a range for each layer.
#pragma once

#include "core/network/ledger.h"
#include "core/network/messages.h"
#include "core/trace/trace.h"

namespace ridgeline::network {

// `rows` are the steps that `timing` timed.
[[nodiscard]] trace::Trace timeline_of(const std::string& name, const std::vector<Row>& rows,
                                       const Timing& timing);

} // namespace ridgeline::network
