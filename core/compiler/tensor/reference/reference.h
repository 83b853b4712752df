// Computes any box of a program's outputs in f64, straight from its formula, and only as much of each
// temporary as that box needs. It shares no code with the scheduler, so it can judge it. Beside each value it
// carries an estimate of the rounding error that a right kernel may have, in any order of summation, so
// tolerances follow the data and the reduction's length without being tuned for each operator.
#pragma once

#include "core/compiler/tensor/reference/region.h"

#include <optional>

namespace ridgeline::tensor {

// Under `--accuracy fast`: the same program, with Stage::may_quantise wherever one factor of a product is
// worked out from whole numbers, times a scale.
[[nodiscard]] Program allowing_quantisation(Program program);

class Reference {
public:
  // It reads the inputs among `arguments` whenever it computes. `may_drift` allows for sums whose roundings
  // all go one way, as those of equal terms do.
  Reference(Program program, std::span<void* const> arguments, bool may_drift = false);

  [[nodiscard]] const Program& program() const { return program_; }
  // Dense and row-major over the box.
  [[nodiscard]] std::vector<Bounded> compute(int tensor, const Box& box, int threads = 1) const;

  struct Cost {
    double time_s = 0;   // A rough guess, for one thread.
    double elements = 0; // That it holds at once.
  };
  [[nodiscard]] Cost cost(int tensor, const Box& box) const;

private:
  struct Step {
    Stage stage; // Narrowed to the box.
    Box box;
  };
  [[nodiscard]] std::vector<Step> steps_for(int tensor, const Box& box) const;

  Program program_;
  std::vector<const void*> inputs_; // For each tensor.
  double drift_ = 0;
};

} // namespace ridgeline::tensor
