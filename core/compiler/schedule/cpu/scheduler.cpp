#include "core/compiler/schedule/cpu/scheduler.h"

#include "core/base/error.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/compiler/schedule/cpu/features.h"
#include "core/compiler/schedule/cpu/variant.h"

#include <algorithm>
#include <set>

namespace ridgeline::schedule {
namespace {

constexpr double nominal_cycles_per_s = 3e9;
constexpr std::size_t max_seed_configs = 20;
constexpr std::size_t max_explored_fusions = 2;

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
  std::vector<bool> is_fused; // For each variant.
  std::vector<Knob> knobs;
  std::vector<Config> keys; // For each variant, its values of the first few knobs, which pick it.
  std::vector<std::vector<std::optional<Binding>>> bindings; // For each variant and knob.

  [[nodiscard]] std::size_t chosen(const Config& config) const {
    const auto found = std::ranges::find_if(
        keys, [&](const Config& key) { return std::equal(key.begin(), key.end(), config.begin()); });
    return found == keys.end() ? 0 : found - keys.begin();
  }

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
    Config result = keys[variant];
    for (std::size_t knob = result.size(); knob < knobs.size(); ++knob) {
      const std::optional<Binding>& binding = bindings[variant][knob];
      result.push_back(binding ? binding->to_knob[settings[binding->nest][binding->tiling_knob]] : 0);
    }
    return result;
  }

  // Where the knobs before it leave one choice, any value stands for that.
  [[nodiscard]] std::optional<std::uint32_t> canonicalise_key(const Config& config, std::size_t knob) const {
    std::set<std::uint32_t> choices;
    for (const Config& key : keys) {
      if (std::equal(key.begin(), key.begin() + static_cast<std::ptrdiff_t>(knob), config.begin())) {
        choices.insert(key[knob]);
      }
    }
    return choices.contains(config[knob]) ? std::optional(config[knob])
           : choices.size() == 1          ? std::optional(*choices.begin())
                                          : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Config& config, std::size_t knob) const {
    if (knob < keys.front().size()) {
      return canonicalise_key(config, knob);
    }
    const std::optional<Binding>& binding = bindings[chosen(config)][knob];
    if (!binding) {
      return 0;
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
  std::vector<Knob>& knobs = state->knobs = {
      {.name = algorithm_knob, .help = "How the formula is rewritten before it is scheduled"},
      {.name = "fuse",
       .help = "Most rows in a block that fused stages take turns on; with 0, each stage runs alone"},
      {.name = "layout", .help = "Where the rows go in the temporaries of fused stages"}};
  std::vector<std::array<Value, 3>> keys;
  for (const Algorithm& algorithm : algorithms) {
    for (const Fusion& fusion : fusion_choices(algorithm, target)) {
      keys.push_back({algorithm.name, fusion.rows, std::string(fusion.rows_inner ? "inner" : "outer")});
      for (std::size_t knob = 0; knob < keys.back().size(); ++knob) {
        merge_into(knobs, {.name = knobs[knob].name, .values = {keys.back().at(knob)}});
      }
      state->is_fused.push_back(fusion.rows > 0);
      for_tiling_knobs(state->variants.emplace_back(algorithm, fusion, target),
                       [&](std::size_t, std::size_t, const Knob& knob) { merge_into(knobs, knob); });
    }
  }
  for (const auto& key : keys) {
    Config& positions = state->keys.emplace_back();
    for (std::size_t knob = 0; knob < key.size(); ++knob) {
      if (const std::vector<Value>& values = knobs[knob].values; values.size() > 1) {
        positions.push_back(std::ranges::find(values, key.at(knob)) - values.begin());
      }
    }
  }
  std::erase_if(knobs, [](const Knob& knob) { return knob.values.size() < 2; });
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
