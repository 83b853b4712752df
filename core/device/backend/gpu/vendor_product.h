// A task in the form in which the runtime hands it to a vendor library.
#pragma once

#include "core/runtime/network/network.h"
#include "core/task/task.h"

namespace ridgeline {

// The task must be a matmul, a dense layer or a conv2d.
[[nodiscard]] rl_product product_of(Task task);

} // namespace ridgeline
