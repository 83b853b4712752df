#include "core/space/constrained.h"

#include <algorithm>
#include <span>

namespace ridgeline {
namespace {

constexpr double max_counted = 500'000;

bool holds(const Formula& constraint, const Config& config) {
  try {
    return constraint.value(config).is_true();
  } catch (const Undefined&) {
    return false;
  }
}

// Each constraint is judged as soon as its last knob is set.
Space space_with(const std::vector<Knob>& knobs, std::span<const Formula> constraints) {
  const auto due = std::make_shared<std::vector<std::vector<Formula>>>(knobs.size());
  for (const Formula& constraint : constraints) {
    due->at(constraint.last_knob().value_or(0)).push_back(constraint);
  }
  const Space::Rule rule = [due](const Config& config, std::size_t knob) {
    const bool valid =
        std::ranges::all_of((*due)[knob], [&](const Formula& each) { return holds(each, config); });
    return valid ? std::optional(config[knob]) : std::nullopt;
  };
  return Space(knobs, constraints.empty() ? Space::Rule() : rule);
}

} // namespace

Space constrained_space(const std::vector<Knob>& knobs, const std::vector<Formula>& constraints) {
  Space space = space_with(knobs, constraints);
  space.count_up_to(max_counted);
  if (space.is_inhabited()) {
    return space;
  }
  std::size_t count = 1;
  while (count < constraints.size() &&
         space_with(knobs, std::span(constraints).first(count)).is_inhabited()) {
    ++count;
  }
  throw InputError(
      constraints.at(count - 1).place(),
      count == 1 ? "the space is empty: no config was found that meets this constraint"
                 : "the space is empty: no config was found that meets this constraint and those before it");
}

} // namespace ridgeline
