// All that is needed to run or export a network, with no model and no lowering: its steps in order, the
// tensors between them, and their kernels' code. A study stores its own, so later releases ship what was
// tuned.
#pragma once

#include "core/network/tune/candidate_plan.h"

namespace ridgeline::network {

struct ExecutionPlan {
  struct Kernel {
    std::string task; // Empty for a concatenation on a GPU.
    std::string title;
    std::string config;
    bool is_checked = true; // This very code has been compared with the reference.
    Code code;
  };

  // A value of the model, in one layout.
  struct Tensor {
    std::int64_t bytes = 0;
    std::shared_ptr<const std::string> data; // For a constant.
  };

  struct Step {
    enum class Kind : std::uint8_t { kernel, vendor, concat, alias };

    std::string name;
    Kind kind = Kind::kernel;
    int kernel = -1;
    std::string vendor;
    std::vector<std::int64_t> numbers; // As an rl_step's.
    std::vector<int> inputs;
    int output = 0;
  };

  // For one batch size. Tensors are positions in its own list.
  struct Sequence {
    std::int64_t batch = 1;
    std::vector<Tensor> tensors;
    std::vector<int> inputs;
    std::vector<int> outputs;
    std::vector<Step> steps;
  };

  Frame frame;
  std::vector<Kernel> kernels;
  std::vector<Sequence> sequences; // By ascending batch size.
};

// The candidate plan's kernels must be built.
[[nodiscard]] ExecutionPlan plan_of(const Network& network, const CandidatePlan& candidate_plan,
                                    const measure::DeviceInfo& device);

// Gives every tensor its place in memory. Adds the constants that it needs to `weights`.
[[nodiscard]] Package assemble(const ExecutionPlan& plan, Weights& weights);

} // namespace ridgeline::network
