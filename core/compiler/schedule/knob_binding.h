// Joins the knobs of a program's variants into those of one space, on any kind of device. The first few knobs
// pick a variant. Variants share the other knobs by name, and each takes only its own values of them.
#pragma once

#include "core/space/config.h"

#include <functional>
#include <optional>
#include <span>

namespace ridgeline::schedule {

// A nest that has knobs. They are in the order that they are canonicalised.
struct TunedNest {
  std::size_t position = 0; // Among its variant's nests.
  std::string name;
  std::vector<Knob> knobs;
};

struct VariantKnobs {
  std::vector<Value> key;       // Its value of each knob that picks a variant.
  std::vector<TunedNest> nests; // The heaviest first. Its knobs have bare names, and the others' "NEST.knob".
};

// A setting has, for each of a nest's own knobs, the position of its value.
class KnobBinding {
public:
  KnobBinding() = default;
  // `keys` are the knobs that pick a variant, without their values.
  KnobBinding(std::vector<Knob> keys, const std::vector<VariantKnobs>& variants);

  // Those with more than one value.
  [[nodiscard]] const std::vector<Knob>& knobs() const { return knobs_; }
  [[nodiscard]] std::size_t variant(const Config& config) const;
  // Changes what the first `count` knobs set in a nest of that variant.
  void read(const Config& config, std::size_t count, std::size_t nest,
            std::span<std::uint32_t> setting) const;

  using Position = std::function<std::uint32_t(std::size_t nest, std::size_t nest_knob)>;
  [[nodiscard]] Config config(std::size_t variant, const Position& position) const;

  // As Space::Rule, with `judge` for that rule on one of a nest's own knobs.
  template <typename Judge>
  [[nodiscard]] std::optional<std::uint32_t> canonicalise(const Config& config, std::size_t knob,
                                                          const Judge& judge) const {
    if (knob < keys_.front().size()) {
      return canonicalise_key(config, knob);
    }
    const std::optional<Binding>& binding = bindings_[variant(config)][knob];
    if (!binding) {
      return 0;
    }
    const std::optional<std::uint32_t> position =
        binding->to_nest_knob[config[knob]] ? judge(binding->nest, binding->nest_knob) : std::nullopt;
    return position ? std::optional(binding->to_knob[*position]) : std::nullopt;
  }

private:
  // What a knob sets in one variant.
  struct Binding {
    std::size_t nest = 0;
    std::size_t nest_knob = 0;
    std::vector<std::optional<std::uint32_t>> to_nest_knob; // For each position in the knob's values.
    std::vector<std::uint32_t> to_knob;
  };

  [[nodiscard]] std::vector<std::optional<Binding>> bind(const VariantKnobs& variant) const;
  [[nodiscard]] std::optional<std::uint32_t> canonicalise_key(const Config& config, std::size_t knob) const;

  std::vector<Knob> knobs_;
  std::vector<Config> keys_;                                  // For each variant.
  std::vector<std::vector<std::optional<Binding>>> bindings_; // For each variant and knob.
};

} // namespace ridgeline::schedule
