// The moves of core/runtime/network/moves.h, as kernels for a GPU.
#pragma once

#include "core/network/lower/net.h"

namespace ridgeline::network {

// For a concat, a gather or a convert. Its buffers are the inputs and then the output.
[[nodiscard]] Unit move_unit(const Option& move, Language language);

} // namespace ridgeline::network
