#include "core/compiler/schedule/cpu/scheduler.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/cpu/features.h"
#include "core/compiler/schedule/cpu/variant.h"
#include "core/compiler/schedule/knob_binding.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr double nominal_cycles_per_s = 3e9;
constexpr std::size_t max_seed_configs = 20;
constexpr std::size_t max_explored_fusions = 2;

std::vector<TunedNest> tuned_nests(const Variant& variant) {
  std::vector<TunedNest> all;
  for (const std::size_t nest : variant.tuned()) {
    all.push_back({nest, variant.nest(nest).nest().name});
    for (std::size_t tiling_knob = 0; tiling_knob < tiling_knob_count; ++tiling_knob) {
      all.back().knobs.push_back(variant.nest(nest).knob(static_cast<TilingKnob>(tiling_knob)));
    }
  }
  return all;
}

} // namespace

struct Scheduler::State {
  std::deque<Variant> variants;
  std::vector<bool> is_fused; // For each variant.
  KnobBinding binding;

  [[nodiscard]] std::size_t chosen(const Config& config) const { return binding.variant(config); }

  // Reads only the first `count` knobs.
  [[nodiscard]] Setting setting(std::size_t nest, const Config& config, std::size_t count) const {
    Setting result = variants[chosen(config)].usual()[nest];
    binding.read(config, count, nest, result);
    return result;
  }

  [[nodiscard]] Settings settings(const Config& config) const {
    const Variant& variant = variants[chosen(config)];
    Settings result = variant.usual();
    for (const std::size_t nest : variant.tuned()) {
      result[nest] = setting(nest, config, config.size());
    }
    return result;
  }

  [[nodiscard]] Config config(std::size_t variant, const Settings& settings) const {
    return binding.config(
        variant, [&](std::size_t nest, std::size_t tiling_knob) { return settings[nest][tiling_knob]; });
  }

  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Config& config, std::size_t knob) const {
    return binding.canonicalise(config, knob, [&](std::size_t nest, std::size_t tiling_knob) {
      return variants[chosen(config)].nest(nest).canonicalise(setting(nest, config, knob + 1),
                                                              static_cast<TilingKnob>(tiling_knob));
    });
  }

  [[nodiscard]] std::vector<Config> seed_configs() const {
    struct Ranked {
      bool is_runner_up = false;
      double cycles = 0;
      Config config;
    };
    std::vector<Ranked> ranked;
    const auto add = [&](std::size_t variant, const std::vector<Settings>& starts) {
      for (const Settings& start : starts) {
        ranked.push_back(
            {&start != starts.data(), variants[variant].estimate_cycles(start), config(variant, start)});
      }
    };
    // There are many ways to fuse, so only the most promising get more than one seed.
    std::vector<std::tuple<double, std::size_t, Settings>> fused;
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
      if (is_fused[variant]) {
        Settings start = variants[variant].quick_seed();
        fused.emplace_back(variants[variant].estimate_cycles(start), variant, std::move(start));
      } else {
        add(variant, variants[variant].seed_configs());
      }
    }
    std::ranges::sort(fused);
    for (std::size_t rank = 0; rank < fused.size(); ++rank) {
      const auto& [cycles, variant, start] = fused[rank];
      add(variant,
          rank < max_explored_fusions ? variants[variant].seed_configs() : std::vector<Settings>{start});
    }
    // The model errs most between algorithms, so each gets one of the first trials whatever it says.
    std::ranges::stable_sort(ranked, {},
                             [](const Ranked& each) { return std::pair(each.is_runner_up, each.cycles); });
    std::vector<Config> configs;
    for (std::size_t i = 0; i < std::min(ranked.size(), max_seed_configs); ++i) {
      configs.push_back(ranked[i].config);
    }
    return configs;
  }
};

Scheduler::Scheduler(const tensor::Program& program, const Target& target)
    : Scheduler(cpu_algorithms(program, target.accuracy), target) {}

Scheduler::Scheduler(const std::vector<Algorithm>& algorithms, const Target& target) {
  auto state = std::make_shared<State>();
  const std::vector<Knob> keys{
      {.name = algorithm_knob, .help = "How the formula is rewritten before it is scheduled"},
      {.name = fuse_knob,
       .help = "Most rows in a block that fused stages take turns on; with 0, each stage runs alone"},
      {.name = "layout", .help = "Where the rows go in the temporaries of fused stages"}};
  std::vector<VariantKnobs> knobs;
  for (const Algorithm& algorithm : algorithms) {
    if (!algorithm.isas.empty() && std::ranges::count(algorithm.isas, target.isa) == 0) {
      continue;
    }
    for (const Fusion& fusion : fusion_choices(algorithm, target)) {
      state->is_fused.push_back(fusion.rows > 0);
      knobs.push_back({{algorithm.name, fusion.rows, std::string(fusion.rows_inner ? "inner" : "outer")},
                       tuned_nests(state->variants.emplace_back(algorithm, fusion, target))});
    }
  }
  state->binding = KnobBinding(keys, knobs);
  state_ = std::move(state);
}

Space Scheduler::space() const {
  return Space(state_->binding.knobs(), [state = state_](const Config& config, std::size_t knob) {
    return state->canonicalise(config, knob);
  });
}

Prior Scheduler::prior() const {
  Prior prior{.seed_configs = state_->seed_configs()};
  prior.estimate_s = [state = state_](const Config& config) {
    return state->variants[state->chosen(config)].estimate_cycles(state->settings(config)) /
           nominal_cycles_per_s;
  };
  // They describe the heaviest nest alone.
  for (const auto& [name, describe] :
       {std::pair("loops", &describe_loops), std::pair("bytes", &describe_bytes)}) {
    const auto description = [state = state_, describe = describe](const Config& config) {
      const Variant& variant = state->variants[state->chosen(config)];
      const NestSpace& heaviest = variant.nest(variant.tuned().front());
      Setting setting = state->setting(variant.tuned().front(), config, config.size());
      return describe(heaviest, heaviest.repair(setting));
    };
    prior.features.push_back(feature_set(name, prior.seed_configs.front(), description));
  }
  return prior;
}

CpuPlan Scheduler::plan(const Config& config) const {
  if (!space().valid(config)) {
    throw InternalError("a config that is not in the space was sent to be built");
  }
  return state_->variants[state_->chosen(config)].plan(state_->settings(config));
}

} // namespace ridgeline::schedule
