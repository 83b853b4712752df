// Runs a generated kernel on ordinary and hard inputs. Both functions give the first fault in its answer, or
// else an empty text.
#pragma once

#include "core/device/backend/gpu/context.h"
#include "tests/core/compiler/codegen/gpu/support/cases.h"

namespace ridgeline::testing {

[[nodiscard]] std::string fault_on_device(gpu::Context& context, const Case& generated);
// Of CUDA text.
[[nodiscard]] std::string fault_on_host(const Case& generated);

} // namespace ridgeline::testing
