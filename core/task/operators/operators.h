// The entries of the catalogue, and what they share.
#pragma once

#include "core/task/operators/catalogue.h"

namespace ridgeline::operators {

// In products.cpp.
[[nodiscard]] Operator matmul();
[[nodiscard]] Operator dense();
[[nodiscard]] Operator outer();
[[nodiscard]] Operator mttkrp();

// In bsr_dense.cpp.
[[nodiscard]] Operator bsr_dense();

// In windows.cpp.
[[nodiscard]] Operator conv2d();
[[nodiscard]] Operator conv_transpose2d();
[[nodiscard]] Operator conv3d();
[[nodiscard]] Operator pool2d();
[[nodiscard]] Operator blur();

// In one_input.cpp.
[[nodiscard]] Operator map();
[[nodiscard]] Operator softmax();
[[nodiscard]] Operator transpose();

// In transformer.cpp.
[[nodiscard]] Operator attention();
[[nodiscard]] Operator layernorm();
[[nodiscard]] Operator rmsnorm();
[[nodiscard]] Operator rotary();
[[nodiscard]] Operator gated_mlp();

// Throws InputError, naming `what`, unless `dtype` is a floating-point type.
void require_reals(const Keys& keys, const std::string& what);

// A key that must be given.
[[nodiscard]] inline Key size_key(const char* name, const char* help, const char* example) {
  return {.name = name, .help = help, .example = example};
}

// A key that is 0 or 1, and 0 by default.
[[nodiscard]] inline Key switch_key(const char* name, const char* help) {
  return {.name = name, .help = help, .fallback = "0", .choices = {"0", "1"}};
}

// Each of these keys is the extent of the index of its name.
[[nodiscard]] Expansion plain_sizes(Keys& keys, const std::vector<std::string>& names);
// Reads `batch`. Gives what it adds to the front of each list of indices.
[[nodiscard]] std::string add_batch(Expansion& expansion, Keys& keys);

} // namespace ridgeline::operators
