#include "core/compiler/schedule/cpu/scheduler.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/cpu/features.h"
#include "core/compiler/schedule/cpu/variant.h"

#include <algorithm>

namespace ridgeline::schedule {
namespace {

constexpr double nominal_cycles_per_s = 3e9;
constexpr std::size_t max_seed_configs = 20;

// What a knob sets in one variant. Variants share the knobs of one name, and each takes only its own values.
struct Binding {
  std::size_t nest = 0;
  std::size_t tiling_knob = 0;
  std::vector<std::optional<std::uint32_t>> to_tiling_knob; // For each position in the knob's values.
  std::vector<std::uint32_t> to_knob;
};

// The knobs of the heaviest nest have bare names.
template <typename Visit>
void for_tiling_knobs(const Variant& variant, Visit visit) {
  for (const std::size_t nest : variant.tuned()) {
    for (std::size_t tiling_knob = 0; tiling_knob < tiling_knob_count; ++tiling_knob) {
      Knob knob = variant.nest(nest).knob(static_cast<TilingKnob>(tiling_knob));
      knob.name.insert(0, nest == variant.tuned().front() ? "" : variant.nest(nest).nest().name + ".");
      visit(nest, tiling_knob, knob);
    }
  }
}

void merge_into(std::vector<Knob>& knobs, const Knob& knob) {
  const auto known = std::ranges::find(knobs, knob.name, &Knob::name);
  Knob& merged =
      known != knobs.end() ? *known : knobs.emplace_back(Knob{.name = knob.name, .help = knob.help});
  for (const Value& value : knob.values) {
    if (std::ranges::count(merged.values, value) == 0) {
      merged.values.push_back(value);
    }
  }
  std::ranges::stable_sort(merged.values, {}, number_of);
}

std::vector<std::optional<Binding>> bind_knobs(const Variant& variant, const std::vector<Knob>& knobs) {
  std::vector<std::optional<Binding>> bindings(knobs.size());
  for_tiling_knobs(variant, [&](std::size_t nest, std::size_t tiling_knob, const Knob& own) {
    const auto shared = std::ranges::find(knobs, own.name, &Knob::name);
    if (shared == knobs.end()) {
      return;
    }
    Binding& binding = bindings[shared - knobs.begin()].emplace(Binding{nest, tiling_knob});
    binding.to_tiling_knob.resize(shared->values.size());
    for (const Value& value : own.values) {
      const std::size_t position = std::ranges::find(shared->values, value) - shared->values.begin();
      binding.to_tiling_knob[position] = binding.to_knob.size();
      binding.to_knob.push_back(position);
    }
  });
  return bindings;
}

} // namespace

struct Scheduler::State {
  std::deque<Variant> variants;
  std::vector<Knob> knobs;                                   // With several variants, the first picks one.
  std::vector<std::vector<std::optional<Binding>>> bindings; // For each variant and knob.

  [[nodiscard]] std::size_t chosen(const Config& config) const { return variants.size() > 1 ? config[0] : 0; }

  // Reads only the first `count` knobs.
  [[nodiscard]] Setting setting(std::size_t nest, const Config& config, std::size_t count) const {
    const std::size_t variant = chosen(config);
    Setting result = variants[variant].usual()[nest];
    for (std::size_t knob = 0; knob < count; ++knob) {
      if (const std::optional<Binding>& binding = bindings[variant][knob]; binding && binding->nest == nest) {
        result[binding->tiling_knob] = binding->to_tiling_knob[config[knob]].value_or(0);
      }
    }
    return result;
  }

  [[nodiscard]] Settings settings(const Config& config) const {
    const Variant& variant = variants[chosen(config)];
    Settings result = variant.usual();
    for (const std::size_t nest : variant.tuned()) {
      result[nest] = setting(nest, config, knobs.size());
    }
    return result;
  }

  [[nodiscard]] Config config(std::size_t variant, const Settings& settings) const {
    Config result;
    for (const std::optional<Binding>& binding : bindings[variant]) {
      result.push_back(binding          ? binding->to_knob[settings[binding->nest][binding->tiling_knob]]
                       : result.empty() ? variant
                                        : 0);
    }
    return result;
  }

  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Config& config, std::size_t knob) const {
    const std::optional<Binding>& binding = bindings[chosen(config)][knob];
    if (!binding) {
      return knob == 0 ? config[0] : 0;
    }
    if (!binding->to_tiling_knob[config[knob]]) {
      return std::nullopt;
    }
    const NestSpace& nest = variants[chosen(config)].nest(binding->nest);
    const auto position = nest.canonicalise(setting(binding->nest, config, knob + 1),
                                            static_cast<TilingKnob>(binding->tiling_knob));
    return position ? std::optional(binding->to_knob[*position]) : std::nullopt;
  }

  [[nodiscard]] std::vector<Config> seed_configs() const {
    struct Ranked {
      bool is_runner_up = false;
      double cycles = 0;
      Config config;
    };
    std::vector<Ranked> ranked;
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
      const std::size_t first = ranked.size();
      for (const Settings& start : variants[variant].seed_configs()) {
        ranked.push_back(
            {ranked.size() > first, variants[variant].estimate_cycles(start), config(variant, start)});
      }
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
  state->knobs.push_back(
      {.name = algorithm_knob, .help = "How the formula is rewritten before it is scheduled"});

  for (const Algorithm& algorithm : algorithms) {
    state->knobs.front().values.emplace_back(algorithm.name);
    for_tiling_knobs(state->variants.emplace_back(algorithm, target),
                     [&](std::size_t, std::size_t, const Knob& knob) { merge_into(state->knobs, knob); });
  }
  std::erase_if(state->knobs, [](const Knob& knob) { return knob.values.size() < 2; });
  for (const Variant& variant : state->variants) {
    state->bindings.push_back(bind_knobs(variant, state->knobs));
  }
  state_ = std::move(state);
}

Space Scheduler::space() const {
  return Space(state_->knobs, [state = state_](const Config& config, std::size_t knob) {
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
