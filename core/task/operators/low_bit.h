// The formats of low-bit weights that `dense` takes: GGUF's Q4_0 and Q8_0, and ONNX Runtime's MatMulNBits.
#pragma once

#include "core/task/operators/catalogue.h"

namespace ridgeline::operators {

// Adds those formats to the key `wtype`, and the key `group`.
[[nodiscard]] std::vector<Key> with_low_bit_weights(std::vector<Key> keys);

[[nodiscard]] bool is_low_bit(const Keys& keys);

// Gives the stages that spell out Weight[n,k] from the packed inputs, and declares those. It is empty if
// `wtype` is no such format. Throws InputError.
[[nodiscard]] std::string decode_weights(tensor::Source& source, Keys& keys);

} // namespace ridgeline::operators
