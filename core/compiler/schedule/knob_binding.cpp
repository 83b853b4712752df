#include "core/compiler/schedule/knob_binding.h"

#include <algorithm>
#include <set>

namespace ridgeline::schedule {
namespace {

template <typename Visit>
void for_each_nest_knob(const VariantKnobs& variant, const Visit& visit) {
  for (const TunedNest& nest : variant.nests) {
    for (std::size_t nest_knob = 0; nest_knob < nest.knobs.size(); ++nest_knob) {
      Knob knob = nest.knobs[nest_knob];
      knob.name.insert(0, &nest == variant.nests.data() ? "" : nest.name + ".");
      visit(nest.position, nest_knob, knob);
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

std::uint32_t position_in(const Knob& knob, const Value& value) {
  return std::ranges::find(knob.values, value) - knob.values.begin();
}

} // namespace

KnobBinding::KnobBinding(std::vector<Knob> keys, const std::vector<VariantKnobs>& variants)
    : knobs_(std::move(keys)) {
  for (const VariantKnobs& variant : variants) {
    for (std::size_t knob = 0; knob < variant.key.size(); ++knob) {
      merge_into(knobs_, {.name = knobs_[knob].name, .values = {variant.key[knob]}});
    }
    for_each_nest_knob(variant,
                       [&](std::size_t, std::size_t, const Knob& knob) { merge_into(knobs_, knob); });
  }
  for (const VariantKnobs& variant : variants) {
    Config& positions = keys_.emplace_back();
    for (std::size_t knob = 0; knob < variant.key.size(); ++knob) {
      if (knobs_[knob].values.size() > 1) {
        positions.push_back(position_in(knobs_[knob], variant.key[knob]));
      }
    }
  }
  std::erase_if(knobs_, [](const Knob& knob) { return knob.values.size() < 2; });
  for (const VariantKnobs& variant : variants) {
    bindings_.push_back(bind(variant));
  }
}

std::vector<std::optional<KnobBinding::Binding>> KnobBinding::bind(const VariantKnobs& variant) const {
  std::vector<std::optional<Binding>> bindings(knobs_.size());
  for_each_nest_knob(variant, [&](std::size_t nest, std::size_t nest_knob, const Knob& own) {
    const auto shared = std::ranges::find(knobs_, own.name, &Knob::name);
    if (shared == knobs_.end()) {
      return;
    }
    Binding& binding = bindings[shared - knobs_.begin()].emplace(Binding{nest, nest_knob});
    binding.to_nest_knob.resize(shared->values.size());
    for (const Value& value : own.values) {
      const std::uint32_t position = position_in(*shared, value);
      binding.to_nest_knob[position] = binding.to_knob.size();
      binding.to_knob.push_back(position);
    }
  });
  return bindings;
}

std::size_t KnobBinding::variant(const Config& config) const {
  const auto found = std::ranges::find_if(
      keys_, [&](const Config& key) { return std::equal(key.begin(), key.end(), config.begin()); });
  return found == keys_.end() ? 0 : found - keys_.begin();
}

void KnobBinding::read(const Config& config, std::size_t count, std::size_t nest,
                       std::span<std::uint32_t> setting) const {
  const std::vector<std::optional<Binding>>& bindings = bindings_[variant(config)];
  for (std::size_t knob = 0; knob < count; ++knob) {
    if (const std::optional<Binding>& binding = bindings[knob]; binding && binding->nest == nest) {
      setting[binding->nest_knob] = binding->to_nest_knob[config[knob]].value_or(0);
    }
  }
}

Config KnobBinding::config(std::size_t variant, const Position& position) const {
  Config result = keys_[variant];
  for (std::size_t knob = result.size(); knob < knobs_.size(); ++knob) {
    const std::optional<Binding>& binding = bindings_[variant][knob];
    result.push_back(binding ? binding->to_knob[position(binding->nest, binding->nest_knob)] : 0);
  }
  return result;
}

// Where the knobs before it leave one choice, any value stands for that.
std::optional<std::uint32_t> KnobBinding::canonicalise_key(const Config& config, std::size_t knob) const {
  std::set<std::uint32_t> choices;
  for (const Config& key : keys_) {
    if (std::equal(key.begin(), key.begin() + static_cast<std::ptrdiff_t>(knob), config.begin())) {
      choices.insert(key[knob]);
    }
  }
  return choices.contains(config[knob]) ? std::optional(config[knob])
         : choices.size() == 1          ? std::optional(*choices.begin())
                                        : std::nullopt;
}

} // namespace ridgeline::schedule
