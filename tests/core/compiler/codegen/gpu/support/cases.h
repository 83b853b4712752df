// The tasks, targets and configs that the generator's property tests try.
#pragma once

#include "core/compiler/codegen/c/generator.h"
#include "core/compiler/tensor/sizes.h"
#include "core/task/task.h"

namespace ridgeline::testing {

// RIDGELINE_TEST_SEEDS, or else one.
[[nodiscard]] int gpu_seed_count();

// An operator or an expression, of any type, with at most so many operations.
[[nodiscard]] Task random_gpu_task(Random& random, double max_flops = 3e7);
// Tasks that random ones seldom are.
[[nodiscard]] std::vector<std::string> awkward_gpu_tasks();

// Both kinds of kernel run on any OpenCL device that has these limits.
[[nodiscard]] Target opencl_target(bool is_cpu);
// On it a fusion group keeps its temporaries in scratch buffers, and each block takes several turns.
[[nodiscard]] Target with_little_shared_memory(Target target);

// A start, a random config, or a blend of the two. Purely random ones have mostly small tiles.
[[nodiscard]] Config random_config(const codegen::GpuGenerator& generator, Random& random);

struct Case {
  Task task;
  std::string config;
  Unit unit;
  tensor::SizeValues sizes; // Of the call, if the task has ranges. They start as the middle of each.

  [[nodiscard]] tensor::Program program() const { return at_sizes(task.program(), sizes); }
};

// These print the case first, so that a crash names it. Knobs that `config` leaves out follow the first
// start.
[[nodiscard]] Case make_case(const Task& task, const Target& target, const std::string& config);
[[nodiscard]] Case random_case(const Task& task, const Target& target, Random& random);
// A task with ranges, at random sizes.
[[nodiscard]] Case random_ranged_case(const Target& target, Random& random, double max_flops = 1e7);
// A task of several stages, under a config that inlines or fuses some of them.
[[nodiscard]] Case random_fusion_case(const Target& target, Random& random, double max_flops = 1e7);
// Causal attention under a config that skips the hidden columns. Some have ranges.
[[nodiscard]] Case random_causal_case(const Target& target, Random& random, int max_queries = 70);

} // namespace ridgeline::testing
