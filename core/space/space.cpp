#include "core/space/space.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ridgeline {
namespace {

constexpr int size_probes = 2000;
constexpr int sample_tries = 10000;

} // namespace

Space::Space(std::vector<Knob> knobs, Rule rule, std::shared_ptr<const std::vector<Config>> list)
    : knobs_(std::move(knobs)), rule_(std::move(rule)), list_(std::move(list)) {}

Space Space::narrowed(const Narrowing& narrowing) const {
  if (narrowing.empty()) {
    return *this;
  }
  std::vector<std::vector<bool>> kept;
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    kept.emplace_back(knobs_[knob].values.size(), !narrowing.contains(knob));
  }
  for (const auto& [knob, positions] : narrowing) {
    for (const std::uint32_t position : positions) {
      kept.at(knob).at(position) = true;
    }
  }
  const auto list = list_ ? std::make_shared<std::vector<Config>>() : nullptr;
  if (list) {
    std::ranges::copy_if(*list_, std::back_inserter(*list),
                         [&](const Config& config) { return admits(narrowing, config); });
  }
  const auto narrower = [rule = rule_, kept](const Config& config, std::size_t knob) {
    const std::optional<std::uint32_t> position = rule ? rule(config, knob) : config[knob];
    return position && kept[knob][*position] ? position : std::nullopt;
  };
  return Space(knobs_, narrower, list);
}

std::optional<std::uint32_t> Space::canonicalise(const Config& config, std::size_t knob) const {
  if (config[knob] >= knobs_[knob].values.size()) {
    return std::nullopt;
  }
  return rule_ ? rule_(config, knob) : config[knob];
}

bool Space::valid(const Config& config) const {
  if (config.size() != knobs_.size()) {
    return false;
  }
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    if (canonicalise(config, knob) != config[knob]) {
      return false;
    }
  }
  return true;
}

std::vector<std::uint32_t> Space::allowed(Config config, std::size_t knob) const {
  std::vector<std::uint32_t> positions;
  for (config[knob] = 0; config[knob] < knobs_[knob].values.size(); ++config[knob]) {
    if (canonicalise(config, knob) == config[knob]) {
      positions.push_back(config[knob]);
    }
  }
  return positions;
}

std::optional<std::uint32_t> Space::nearest(const Config& config, std::size_t knob) const {
  if (const auto position = canonicalise(config, knob)) {
    return position;
  }
  const std::vector<std::uint32_t> positions = allowed(config, knob);
  if (positions.empty()) {
    return std::nullopt;
  }
  return std::ranges::min(positions, {},
                          [&](std::int64_t position) { return std::abs(position - config[knob]); });
}

std::optional<Config> Space::repair(Config config) const {
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    const auto position = nearest(config, knob);
    if (!position) {
      return std::nullopt;
    }
    config[knob] = *position;
  }
  return config;
}

double Space::descend(Config& config, Random& random) const {
  double choices = 1;
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    const std::vector<std::uint32_t> positions = allowed(config, knob);
    if (positions.empty()) {
      return 0;
    }
    config[knob] = positions[random() % positions.size()];
    choices *= static_cast<double>(positions.size());
  }
  return choices;
}

std::optional<Config> Space::sample(Random& random) const {
  if (list_) {
    return list_->empty() ? std::nullopt : std::optional((*list_)[random() % list_->size()]);
  }
  Config config(knobs_.size());
  for (int attempt = 0; attempt < sample_tries; ++attempt) {
    if (descend(config, random) > 0) {
      return config;
    }
  }
  return std::nullopt;
}

std::vector<Config> Space::neighbours(const Config& config) const {
  std::vector<Config> found;
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    for (const std::uint32_t position : allowed(config, knob)) {
      Config changed = config;
      changed[knob] = position;
      if (auto repaired = position == config[knob] ? std::nullopt : repair(std::move(changed))) {
        found.push_back(std::move(*repaired));
      }
    }
  }
  return found;
}

std::optional<Config> Space::next(const std::optional<Config>& after) const {
  return walk(after, INT64_MAX).config;
}

Space::Step Space::walk(const std::optional<Config>& after, std::int64_t max_steps) const {
  if (knobs_.empty()) {
    return {after ? std::nullopt : std::optional(Config())};
  }
  Config config = after.value_or(Config(knobs_.size()));
  std::size_t knob = after ? knobs_.size() - 1 : 0;
  config[knob] += after ? 1 : 0;
  for (std::int64_t step = 0; step < max_steps; ++step) {
    if (config[knob] >= knobs_[knob].values.size()) {
      if (knob == 0) {
        return {};
      }
      ++config[--knob];
    } else if (canonicalise(config, knob) != config[knob]) {
      ++config[knob];
    } else if (knob + 1 == knobs_.size()) {
      return {config};
    } else {
      config[++knob] = 0;
    }
  }
  return {.gave_up = true};
}

bool Space::is_inhabited() const {
  Random random(1);
  return sample(random) || walk(std::nullopt).config;
}

SpaceSize Space::size() const {
  if (list_) {
    return {.count = static_cast<double>(list_->size()), .exact = true};
  }
  // Knuth's estimate of a tree's leaves: the mean, over random walks, of the product of the choices met.
  Random random(1);
  Config config(knobs_.size());
  double estimate = 0;
  for (int probe = 0; probe < size_probes; ++probe) {
    estimate += descend(config, random) / size_probes;
  }
  if (!rule_ || estimate > max_counted_) {
    return {.count = std::round(estimate), .exact = !rule_};
  }
  double count = 0;
  Step at = walk(std::nullopt);
  for (; at.config; at = walk(at.config)) {
    if (++count > 4 * max_counted_) {
      return {.count = count, .exact = false};
    }
  }
  return {.count = at.gave_up ? std::max(count, std::round(estimate)) : count, .exact = !at.gave_up};
}

Config Space::parse(std::string_view text, Config defaults) const {
  const std::vector<std::string> names = knob_names(knobs_);
  Config config = std::move(defaults);
  config.resize(knobs_.size());
  std::vector<bool> given(knobs_.size());
  for (const std::string& setting : split(text, ',')) {
    const std::vector<std::string> sides = split(setting, '=');
    if (sides.size() != 2) {
      throw InputError(fmt::format("config: '{}' is not of the form knob=value", setting));
    }
    const std::size_t knob = std::ranges::find(names, trim(sides[0])) - names.begin();
    if (knob == names.size()) {
      throw InputError("config: " + unknown_name("knob", trim(sides[0]), names));
    }
    if (given[knob]) {
      throw InputError(fmt::format("config: {} is given twice", names[knob]));
    }
    const std::vector<std::string> values = value_names(knobs_[knob]);
    config[knob] = find_value(knobs_[knob], trim(sides[1])).value_or(values.size());
    if (config[knob] == values.size()) {
      throw InputError(fmt::format("config: {} cannot be '{}'; it is one of {}", names[knob], trim(sides[1]),
                                   join(values, ", ")));
    }
    given[knob] = true;
  }
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    const auto position = given[knob] ? canonicalise(config, knob) : nearest(config, knob);
    if (!position) {
      const std::vector<std::string> values = value_names(knobs_[knob]);
      std::vector<std::string> fitting;
      for (const std::uint32_t other : allowed(config, knob)) {
        fitting.push_back(values[other]);
      }
      const std::vector<Knob> before(knobs_.begin(), knobs_.begin() + static_cast<std::ptrdiff_t>(knob));
      throw InputError(fmt::format("config: {}={} does not fit with {}; values that do: {}", names[knob],
                                   values[config[knob]], to_string(before, config),
                                   fitting.empty() ? "none" : join(fitting, ", ")));
    }
    config[knob] = *position;
  }
  return config;
}

} // namespace ridgeline
