// Writes a product of tensors with what may be fused into it: a bias, a residual, an activation, and for the
// 8-bit types zero points and requantisation.
#pragma once

#include "core/task/operators/catalogue.h"

namespace ridgeline::operators {

struct Product {
  std::string output;               // Its name.
  std::string written;              // The indices that the product writes it at.
  std::vector<std::string> factors; // Such as "X[m,k]".
  bool is_summed = true;
  std::string indices = written; // Of a stage that passes over the output once.
  std::string channel = "n";     // The bias's index in that stage.
};

// These add the keys that `write_product` reads. The second is for a product of two factors.
[[nodiscard]] std::vector<Key> with_fused_steps(std::vector<Key> keys);
[[nodiscard]] std::vector<Key> with_quantisation(std::vector<Key> keys);

// Sets the text, and the types and paddings that go with it. Throws InputError.
void write_product(tensor::Source& source, Keys& keys, Product product);

} // namespace ridgeline::operators
