#include "core/compiler/rewrite/algorithms.h"

#include "core/compiler/rewrite/fuse.h"
#include "core/compiler/rewrite/guards.h"
#include "core/compiler/rewrite/rewrite.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr double max_window_terms = 64;
constexpr double max_window_uses = 64; // Of each element.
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

bool has_decoded_tensor(const tensor::Program& program) {
  return std::ranges::any_of(program.tensors, &tensor::Tensor::is_decoded);
}

std::vector<Algorithm> low_bit_algorithms(const tensor::Program& program, Accuracy accuracy) {
  std::vector<Algorithm> algorithms;
  if (std::optional<tensor::Program> exact = unpacked(program)) {
    algorithms.push_back({"unpacked", std::move(*exact)});
    if (accuracy == Accuracy::fast) {
      algorithms.push_back({"quantised", quantised(program).value()});
    }
  }
  return algorithms;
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
  // An operator's low-bit weights stay packed, whatever unpacking them in memory might gain.
  if (has_decoded_tensor(program)) {
    algorithms = low_bit_algorithms(program, accuracy);
    return algorithms.empty() ? std::vector<Algorithm>{{"inlined", inlined(program).value_or(program)}}
                              : algorithms;
  }
  const std::optional<tensor::Program> running = algorithms.empty() ? scanned(program) : std::nullopt;
  const std::optional<tensor::Program> shorter = running ? running : factored(program);
  const bool is_hopeless = shorter && program.flops() >= hopeless_ratio * shorter->flops();
  if (!is_hopeless) {
    algorithms.push_back(direct_algorithm(program));
    if (std::ranges::any_of(program.stages, [&](const tensor::Stage& stage) {
          return is_short_window(stage, stage.reads.size(), program.tensors);
        })) {
      algorithms.push_back({"unrolled", program});
    }
  }
  if (shorter) {
    algorithms.push_back({running ? "scan" : "factored", *shorter});
  }
  if (const std::optional<tensor::Program> prologues = is_hopeless ? std::nullopt : inlined(program)) {
    algorithms.push_back({"inlined", *prologues});
  }
  if (const std::optional<tensor::Program> chunked = is_hopeless ? std::nullopt : online(program)) {
    algorithms.push_back({"online", *chunked});
  }
  // A fallback needs the temporaries whole.
  const bool may_fuse = std::ranges::none_of(algorithms, &Algorithm::skips_zeros);
  std::ranges::for_each(algorithms, [&](Algorithm& algorithm) { algorithm.may_fuse = may_fuse; });
  std::ranges::move(low_bit_algorithms(program, accuracy), std::back_inserter(algorithms));
  const auto offer = [&](const std::string& name, std::optional<tensor::Program> rewritten) {
    if (rewritten) {
      algorithms.push_back({name, std::move(*rewritten)});
    }
  };
  const tensor::Program& base = shorter ? *shorter : program;
  // Most rewrites cut or join axes, which needs their extents.
  const bool has_fixed_sizes = program.sizes.empty();
  if (has_fixed_sizes) {
    offer("im2col", im2col(base));
    for (const int block : {8, 16}) {
      offer("blocked" + std::to_string(block), blocked(base, block));
    }
    for (const int tile : {2, 4}) {
      if (std::optional<tensor::Program> rewritten = winograd(base, tile, accuracy)) {
        // With one stage, the fallback has no temporary.
        algorithms.push_back({.name = "winograd" + std::to_string(tile),
                              .program = std::move(*rewritten),
                              .may_fuse = may_fuse && fuse_stages(base).size() == 1,
                              .rows_are_lanes = true});
      }
    }
  }
  offer("dots", dot_product_packing(base, Words::native));
  for (const auto& [name, words] : {std::pair("pairs", Words::pairs), std::pair("crossed", Words::crossed)}) {
    if (std::optional<tensor::Program> widened = dot_product_packing(base, words)) {
      algorithms.push_back({.name = name, .program = std::move(*widened), .isas = {"sse2", "avx2"}});
    }
  }
  for (const int levels : {1, 2}) {
    if (auto rewritten =
            has_fixed_sizes ? strassen(base, levels, min_strassen_side, accuracy) : std::nullopt) {
      algorithms.push_back({.name = "strassen" + std::to_string(levels),
                            .program = std::move(*rewritten),
                            .unrolls_windows = false});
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
  if (const auto running = scanned(program);
      running && program.flops() >= clear_gain_ratio * running->flops()) {
    return {"scan", *running};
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
        std::ranges::none_of(stage.axes, &tensor::Axis::is_ranged) &&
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

bool is_short_window(const tensor::Stage& stage, std::size_t value_reads,
                     const std::vector<tensor::Tensor>& tensors) {
  const double terms = stage.points() / static_cast<double>(tensors[stage.write.tensor].elements());
  bool slides = false;
  for (std::size_t read = 0; read < value_reads; ++read) {
    const tensor::Access& access = stage.reads[read];
    const tensor::Tensor& tensor = tensors[access.tensor];
    for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
      const tensor::Range range = range_of(access.indices[dim], stage.axes);
      slides =
          slides ||
          (access.indices[dim].lookups.empty() &&
           stage.points() <= max_window_uses * static_cast<double>(tensor.elements()) &&
           (axes_of(access.indices[dim]).size() > 1 || range.low < 0 || range.high >= tensor.shape[dim]));
    }
  }
  // Anything but a product, or one less its zero points, would be too much code to unroll.
  return slides && std::ranges::none_of(stage.axes, &tensor::Axis::is_ranged_sum) &&
         terms <= max_window_terms &&
         (terms == 1 || !stage.factors().empty() || !shifted_factors(stage).empty());
}

} // namespace ridgeline::schedule
