// Computes a stage in f64, straight from its formula. It shares no code with the scheduler, so it can judge
// it. Beside each value it carries a bound on the rounding error that a correct kernel may have, in any order
// of summation, so tolerances follow the data and the reduction's length without being tuned for each
// operator.
#pragma once

#include "core/tensor/program.h"

namespace ridgeline::tensor {

struct Values {
  std::vector<double> value;
  // Empty for exact data. Infinite or NaN where nothing can be said, as after a division by almost zero.
  std::vector<double> error;
};

// `values` has an entry for each of `tensors`, and those that the stage reads are filled.
[[nodiscard]] Values evaluate(const Stage& stage, const std::vector<Tensor>& tensors,
                              const std::vector<Values>& values, int threads);

// A rough guess at the time that `evaluate` takes on one thread.
[[nodiscard]] double evaluation_cost_s(const Stage& stage, const std::vector<Tensor>& tensors);

} // namespace ridgeline::tensor
