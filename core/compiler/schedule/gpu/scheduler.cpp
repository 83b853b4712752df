#include "core/compiler/schedule/gpu/scheduler.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/gpu/features.h"
#include "core/compiler/schedule/gpu/variant.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace ridgeline::schedule::gpu {
namespace {

// Keeps every count of terms and blocks within 64 bits.
constexpr double max_points = 1e18;
// A variant is left out if its temporaries pass this, and another's take under half as much.
constexpr double max_temporary_bytes = 1 << 30;
constexpr std::size_t max_seed_configs = 14;
// A variant's seed may be guessed this many times slower than the best.
constexpr double max_variant_lag = 4;

struct Candidate {
  std::int64_t inlines = 0; // The values of the knobs `inline` and `fuse`.
  std::int64_t block_rows = 0;
  Graph graph;
};

// All give different kernels.
std::vector<Candidate> fusion_candidates(const tensor::Program& program, const Gpu& gpu) {
  std::vector<StageList> forms{stages_of(program)};
  if (StageList inlined = with_prologues(program, forms.front());
      inlined.fused.size() < forms.front().fused.size()) {
    forms.push_back(std::move(inlined));
  }
  // Low-bit weights stay packed, whatever unpacking them in memory might gain.
  const bool must_inline =
      forms.size() > 1 && std::ranges::any_of(program.tensors, &tensor::Tensor::is_decoded);
  std::vector<Candidate> candidates;
  for (std::int64_t form = must_inline ? 1 : 0; form < std::ssize(forms); ++form) {
    const StageList& stages = forms[form];
    candidates.push_back({form, 0, make_graph(program, stages, {}, 0, gpu)});
    const std::vector<FusionGroup> groups =
        group_threads(gpu) > 0 ? find_groups(program, stages.fused) : std::vector<FusionGroup>();
    for (const std::int64_t block_rows : {1, 4, 16, 64}) {
      if (std::ranges::any_of(groups, [&](const FusionGroup& group) {
            return block_rows == 1 || group.block(block_rows) != group.block(block_rows / 4);
          })) {
        candidates.push_back({form, block_rows, make_graph(program, stages, groups, block_rows, gpu)});
      }
    }
  }
  return candidates;
}

// Why the device cannot run it, or else an empty text.
std::string device_fault(const Graph& graph, const Gpu& gpu) {
  for (const Buffer& buffer : graph.buffers) {
    const std::int64_t bytes = buffer.elements * size_of(buffer.type);
    if (buffer.type == Type::f64 && !gpu.has_f64) {
      return "this device has no f64 arithmetic; use dtype=f32 or another device";
    }
    if (gpu.max_buffer_bytes > 0 && bytes > gpu.max_buffer_bytes && buffer.memory != ir::Memory::shared) {
      return fmt::format("{} takes {} bytes, but the device's largest buffer has {}; use smaller sizes",
                         buffer.name.substr(buffer.name.find('_') + 1), bytes, gpu.max_buffer_bytes);
    }
  }
  for (std::size_t nest = 0; nest < graph.nests.size(); ++nest) {
    if (const double points = points_in_a_call(graph.nests[nest], graph.memberships[nest]);
        points > max_points) {
      return fmt::format("{} has {:.3g} terms, past the limit of {:g}; use smaller sizes",
                         graph.nests[nest].name, points, max_points);
    }
  }
  return "";
}

std::vector<Candidate> runnable(std::vector<Candidate> candidates, const Gpu& gpu) {
  const std::string fault = device_fault(candidates.front().graph, gpu);
  std::erase_if(candidates, [&](const Candidate& each) { return !device_fault(each.graph, gpu).empty(); });
  if (candidates.empty()) {
    throw InputError(fault);
  }
  const auto bytes = [](const Candidate& each) { return each.graph.temporary_bytes(); };
  const double limit =
      std::max(max_temporary_bytes, 2 * bytes(*std::ranges::min_element(candidates, {}, bytes)));
  std::erase_if(candidates, [&](const Candidate& each) { return bytes(each) > limit; });
  return candidates;
}

} // namespace

struct Scheduler::State {
  std::deque<Variant> variants;
  KnobBinding binding;

  [[nodiscard]] const Variant& chosen(const Config& config) const {
    return variants[binding.variant(config)];
  }

  // Reads only the first `count` knobs.
  [[nodiscard]] Tiling tiling(std::size_t nest, const Config& config, std::size_t count) const {
    Setting setting{};
    binding.read(config, count, nest, setting);
    return chosen(config).nest(nest).tiling(setting);
  }

  [[nodiscard]] Tilings tilings(const Config& config) const {
    Tilings result = chosen(config).seed_configs().front();
    for (const std::size_t nest : chosen(config).tuned()) {
      result[nest] = tiling(nest, config, config.size());
    }
    return result;
  }

  [[nodiscard]] std::vector<Config> seed_configs() const {
    // The model errs most between variants, so each that is not hopeless gets one of the first trials.
    std::vector<std::tuple<bool, double, Config>> ranked;
    for (std::size_t position = 0; position < variants.size(); ++position) {
      const Variant& variant = variants[position];
      for (const Tilings& start : variant.seed_configs()) {
        ranked.emplace_back(&start != variant.seed_configs().data(), variant.estimate_s(start),
                            binding.config(position, [&](std::size_t nest, std::size_t tiling_knob) {
                              return variant.nest(nest).position(
                                  tiling_knob, start[nest].*tiling_knobs()[tiling_knob].member);
                            }));
      }
    }
    std::ranges::stable_sort(
        ranked, {}, [](const auto& each) { return std::pair(std::get<0>(each), std::get<1>(each)); });
    std::vector<Config> configs;
    for (const auto& [is_runner_up, time_s, config] : ranked) {
      if (configs.size() < max_seed_configs && time_s <= max_variant_lag * std::get<1>(ranked.front())) {
        configs.push_back(config);
      }
    }
    return configs;
  }
};

Scheduler::Scheduler(const tensor::Program& program, const Target& target) {
  auto state = std::make_shared<State>();
  const Gpu& gpu = target.gpu.value();
  std::vector<VariantKnobs> knobs;
  for (Candidate& candidate : runnable(fusion_candidates(gpu_algorithm(program).program, gpu), gpu)) {
    knobs.push_back({{candidate.inlines, candidate.block_rows},
                     state->variants.emplace_back(std::move(candidate.graph), target).knobs()});
  }
  // It throws if no kernel fits the device.
  std::ignore = state->variants.front().seed_configs();
  state->binding =
      KnobBinding({{.name = "inline",
                    .help = "With 1, elementwise stages are computed where they are read, and not stored"},
                   {.name = "fuse",
                    .help = "Most rows that a block takes through all the stages of one kernel; with 0, each "
                            "stage has its own"}},
                  knobs);
  state_ = std::move(state);
}

Space Scheduler::space() const {
  return Space(state_->binding.knobs(), [state = state_](const Config& config, std::size_t knob) {
    return state->binding.canonicalise(config, knob, [&](std::size_t nest, std::size_t tiling_knob) {
      const NestSpace& space = state->chosen(config).nest(nest);
      const std::optional<std::int64_t> value =
          space.canonicalise(state->tiling(nest, config, knob + 1), tiling_knob);
      return value ? std::optional(space.position(tiling_knob, *value)) : std::nullopt;
    });
  });
}

Prior Scheduler::prior() const {
  Prior prior{.seed_configs = state_->seed_configs()};
  prior.estimate_s = [state = state_](const Config& config) {
    return state->chosen(config).estimate_s(state->tilings(config));
  };
  // They describe the heaviest nest alone.
  for (const auto& [name, describe] :
       {std::pair("loops", &describe_loops), std::pair("bytes", &describe_bytes)}) {
    const auto description = [state = state_, describe = describe](const Config& config) {
      const std::size_t heaviest = state->chosen(config).tuned().front();
      return describe(state->chosen(config).nest(heaviest), state->tiling(heaviest, config, config.size()));
    };
    prior.features.push_back(feature_set(name, prior.seed_configs.front(), description));
  }
  return prior;
}

GpuPlan Scheduler::plan(const Config& config) const {
  if (!space().valid(config)) {
    throw InternalError("a config that is not in the space was sent to be built");
  }
  return state_->chosen(config).plan(state_->tilings(config));
}

} // namespace ridgeline::schedule::gpu
