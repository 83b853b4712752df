// The canonical text of an operator or an expression, written from its keys. Task::text is both parts.
#pragma once

#include "core/task/task.h"

namespace ridgeline {

// "matmul m=64 n=64 k=64", without the keys that have their defaults.
[[nodiscard]] std::string formula_text(const Task& task);
// " dtype=f32 const=B"
[[nodiscard]] std::string settings_text(const Task& task);

} // namespace ridgeline
