#include "core/schedule/algorithms.h"

#include "core/schedule/graph.h"
#include "core/schedule/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

// Temporaries cost time that operations do not count, so it takes this ratio of work to rule the formula out.
constexpr double hopeless_ratio = 6;
constexpr double clear_gain_ratio = 2;
// On shorter sides, its sums cost more than the product that it saves.
constexpr std::int64_t least_strassen_side = 512;

} // namespace

Algorithm direct_algorithm(const tensor::Program& program) {
  return {.name = "direct", .program = program, .unrolls_windows = false};
}

std::vector<Algorithm> cpu_algorithms(const tensor::Program& program) {
  std::vector<Algorithm> algorithms;
  for (const tensor::Tensor& tensor : program.tensors) {
    if (tensor.pattern) {
      algorithms.push_back({.name = "sparse", .program = program, .skips_zeros = true});
      if (tensor.pattern->density() * hopeless_ratio < 1) {
        return algorithms;
      }
    }
  }
  const std::optional<tensor::Program> shorter = factored(program);
  if (!shorter || program.flops() < hopeless_ratio * shorter->flops()) {
    algorithms.push_back(direct_algorithm(program));
    if (std::ranges::any_of(program.stages, [&](const tensor::Stage& stage) {
          return is_short_window(stage, stage.reads.size(), program.tensors);
        })) {
      algorithms.push_back({"unrolled", program});
    }
  }
  if (shorter) {
    algorithms.push_back({"factored", *shorter});
  }
  const auto offer = [&](const std::string& name, std::optional<tensor::Program> rewritten) {
    if (rewritten) {
      algorithms.push_back({name, std::move(*rewritten)});
    }
  };
  const tensor::Program& base = shorter ? *shorter : program;
  offer("im2col", gathered(base));
  for (const int block : {8, 16}) {
    offer("blocked" + std::to_string(block), blocked(base, block));
  }
  for (const int tile : {2, 4}) {
    offer("winograd" + std::to_string(tile), winograd(base, tile));
  }
  offer("dots", dotted(base));
  for (const int levels : {1, 2}) {
    if (auto rewritten = strassen(base, levels, least_strassen_side)) {
      algorithms.push_back({.name = "strassen" + std::to_string(levels),
                            .program = std::move(*rewritten),
                            .unrolls_windows = false,
                            .since = 3});
    }
  }
  return algorithms;
}

Algorithm gpu_algorithm(const tensor::Program& program) {
  const std::optional<tensor::Program> shorter = factored(program);
  return shorter && program.flops() >= clear_gain_ratio * shorter->flops() ? Algorithm{"factored", *shorter}
                                                                           : direct_algorithm(program);
}

std::vector<bool> constant_tensors(const tensor::Program& program) {
  std::vector<bool> constant;
  for (const tensor::Tensor& tensor : program.tensors) {
    constant.push_back(tensor.constant);
  }
  for (const tensor::Stage& stage : program.stages) {
    constant[stage.write.tensor] = program.tensors[stage.write.tensor].role == tensor::Role::temporary &&
                                   std::ranges::all_of(stage.reads, [&](const tensor::Access& read) -> bool {
                                     return constant[read.tensor];
                                   });
  }
  return constant;
}

double flops_in_a_call(const tensor::Program& program) {
  const std::vector<bool> constant = constant_tensors(program);
  tensor::Program each_call = program;
  std::erase_if(each_call.stages, [&](const tensor::Stage& stage) { return constant[stage.write.tensor]; });
  return each_call.flops();
}

} // namespace ridgeline::schedule
