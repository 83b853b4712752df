// A few lines that show how to call an export, with the task's own tensors.
#pragma once

#include "core/export/export.h"

namespace ridgeline::widgets {

// Empty for a format that is not called. `order` must have its name.
[[nodiscard]] std::string describe_usage(const exporting::Order& order, const store::Study& study);

} // namespace ridgeline::widgets
