// The reference's two ways to compute a stage. Each fills the region that the stage writes from those that it
// reads, which `regions` has by tensor.
#pragma once

#include "core/compiler/tensor/reference/region.h"

namespace ridgeline::tensor {

struct Evaluation {
  const Stage& stage; // With one axis at least.
  std::vector<Region>& regions;
  double drift = 0; // As Rounding::sum takes it.
  int threads = 1;
};

// Walks the formula for a run of points at a time. It serves any stage.
void evaluate_formula(const Evaluation& work);
[[nodiscard]] double formula_cost_ns(const Stage& stage);

// For a sum of products of two reads, which is where nearly all the work of a large task is: as a batch of
// matrix products.
[[nodiscard]] bool is_product(const Stage& stage, const std::vector<Tensor>& tensors);
void evaluate_product(const Evaluation& work);
[[nodiscard]] double product_cost_ns(const Stage& stage);

} // namespace ridgeline::tensor
