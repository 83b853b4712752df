#include "core/compiler/rewrite/algorithms.h"

#include "core/compiler/schedule/graph.h"
#include "core/compiler/rewrite/guards.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

// Temporaries cost time that operations do not count, so it takes this ratio of work to rule the formula out.
constexpr double hopeless_ratio = 6;
constexpr double clear_gain_ratio = 2;

// A dense algorithm multiplies the zeros outside a pattern too, which would spread the other factor's NaNs.
void guard_zeros(tensor::Program& program, const tensor::Program& plain) {
  std::vector<tensor::Stage> tests;
  for (const tensor::Stage& stage : plain.stages) {
    if (const std::optional<int> sparse = sparse_factor(stage, plain.tensors);
        sparse && is_real(stage.value.type)) {
      Guards{tests, program.tensors}.require_moderate(stage.axes, stage.reads[1 - *sparse]);
    }
  }
  program.stages.insert(program.stages.begin(), tests.begin(), tests.end());
}

} // namespace

Algorithm direct_algorithm(const tensor::Program& program) {
  return {.name = "direct", .program = program, .unrolls_windows = false};
}

std::vector<Algorithm> cpu_algorithms(const tensor::Program& plain, Accuracy accuracy,
                                      std::int64_t min_strassen_side) {
  const tensor::Program program = with_index_check(plain);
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
    offer("winograd" + std::to_string(tile), winograd(base, tile, accuracy));
  }
  offer("dots", dotted(base));
  for (const int levels : {1, 2}) {
    if (auto rewritten = strassen(base, levels, min_strassen_side, accuracy)) {
      algorithms.push_back({.name = "strassen" + std::to_string(levels),
                            .program = std::move(*rewritten),
                            .unrolls_windows = false,
                            .since = 3});
    }
  }
  for (Algorithm& algorithm : algorithms) {
    if (!algorithm.skips_zeros && accuracy != Accuracy::fast) {
      guard_zeros(algorithm.program, program);
    }
    if (std::ranges::count(algorithm.program.tensors, tensor::Flag::falls_back, &tensor::Tensor::flag) > 0) {
      algorithm.fallback = base.stages;
    }
  }
  return algorithms;
}

Algorithm gpu_algorithm(const tensor::Program& plain) {
  const tensor::Program program = with_index_check(plain);
  if (std::optional<tensor::Program> sparse = listed(program)) {
    return {"sparse", std::move(*sparse)};
  }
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
    constant[stage.write.tensor] =
        program.tensors[stage.write.tensor].role == tensor::Role::temporary &&
        std::ranges::all_of(stage.all_reads(),
                            [&](const tensor::Access& read) -> bool { return constant[read.tensor]; });
  }
  return constant;
}

double flops_in_a_call(const tensor::Program& program) {
  const std::vector<bool> constant = constant_tensors(program);
  tensor::Program each_call = program;
  std::erase_if(each_call.stages, [&](const tensor::Stage& stage) {
    return constant[stage.write.tensor] || program.tensors[stage.write.tensor].is_guard;
  });
  return each_call.flops();
}

} // namespace ridgeline::schedule
