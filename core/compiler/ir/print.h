// The IR as text, for `explain`, the Kernel view and the tests of the passes.
#pragma once

#include "core/compiler/ir/ir.h"

namespace ridgeline::ir {

enum class Detail : std::uint8_t {
  // A guard is one line and the fallback its formulas, and there is no list of buffers.
  brief,
  full,
};

[[nodiscard]] std::string to_string(const Module& module, Detail detail = Detail::full);

} // namespace ridgeline::ir
