// The transposed convolution, and the two gradients of a convolution. The gradient of the input is the
// transposed convolution of dY. Both functions are an Operator's `expand`.
#pragma once

#include "core/task/operators/catalogue.h"

namespace ridgeline::operators {

[[nodiscard]] Expansion expand_conv_transpose(Keys& keys);
// Takes the keys of conv2d, with `grad` set.
[[nodiscard]] Expansion expand_conv_gradient(Keys& keys);

} // namespace ridgeline::operators
