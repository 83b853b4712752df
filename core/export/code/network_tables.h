// A network's package as the C tables of core/runtime/network/network.h.
#pragma once

#include "core/network/run/package.h"

namespace ridgeline::exporting {

// Defines `network`. Its weights are `rl_weights`, and on the CPU, code N is `rl_kernel_N`.
[[nodiscard]] std::string network_tables(const network::Frame& frame, const network::Package& package,
                                         std::int64_t weights_bytes);

} // namespace ridgeline::exporting
