// The ways to compute a program that are worth trying: the values of the knob `algorithm`.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/space/trial/target.h"

namespace ridgeline::schedule {

inline constexpr const char* algorithm_knob = "algorithm";

struct Algorithm {
  std::string name;
  tensor::Program program;
  bool unrolls_windows = true; // See Nest::windowed.
  bool skips_zeros = false;    // See Sparsity.
  // What runs instead once a stage has raised Flag::falls_back. It has the same tensors, and skips zeros.
  std::vector<tensor::Stage> fallback;
  bool may_fuse = false;         // See schedule/groups.h.
  bool rows_are_lanes = false;   // Only the layout `inner` suits its groups.
  std::vector<std::string> isas; // If not empty, it is only for these instruction sets.

  [[nodiscard]] bool is_direct() const { return name == "direct"; }
};

// The formula as written, in loops.
[[nodiscard]] Algorithm direct_algorithm(const tensor::Program& program);

// One at least. `direct`, the formula as written, is left out where another does far less work. On shorter
// sides than the default, Strassen's sums cost more than the product that it saves.
[[nodiscard]] std::vector<Algorithm> cpu_algorithms(const tensor::Program& program, Accuracy accuracy,
                                                    std::int64_t min_strassen_side = 512);
// A GPU's space has no such knob, so it leaves the formula only for a clear gain.
[[nodiscard]] Algorithm gpu_algorithm(const tensor::Program& program);

// Whether a stage, whose value has its first so many reads, can be a windowed nest.
[[nodiscard]] bool is_short_window(const tensor::Stage& stage, std::size_t value_reads,
                                   const std::vector<tensor::Tensor>& tensors);

// For each tensor, whether it is known when the kernel is created: a constant input, or a temporary that
// follows from those alone.
[[nodiscard]] std::vector<bool> constant_tensors(const tensor::Program& program);
// As Program::flops, without guards and the stages that write such a tensor.
[[nodiscard]] double flops_in_a_call(const tensor::Program& program);

} // namespace ridgeline::schedule
