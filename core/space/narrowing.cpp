#include "core/space/narrowing.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {
namespace {

// A value may hold a comma or be called "all", so the knob's own names are tried first.
std::vector<std::uint32_t> positions_of(const Knob& knob, const std::string& text) {
  const std::vector<std::string> names = value_names(knob);
  if (const auto position = find_value(knob, text)) {
    return {*position};
  }
  std::vector<std::uint32_t> positions;
  const std::vector<std::string> parts = split(text, ',');
  for (const std::string& part : parts) {
    if (const auto position = find_value(knob, trim(part))) {
      positions.push_back(*position);
      continue;
    }
    const std::size_t before = positions.size();
    const std::size_t dots = part.find("..");
    const auto low = dots == std::string::npos ? std::nullopt : parse_real(trim(part.substr(0, dots)));
    const auto high = low ? parse_real(trim(part.substr(dots + 2))) : std::nullopt;
    for (std::uint32_t position = 0; position < names.size(); ++position) {
      const std::optional<double> number = number_of(knob.values[position]);
      if (part == "all" || (high && number && *low <= *number && *number <= *high)) {
        positions.push_back(position);
      }
    }
    if (positions.size() == before) {
      throw InputError(
          fmt::format("--only: {} cannot be '{}'; it is one of {}", knob.name, part, join(names, ", ")));
    }
  }
  return positions;
}

} // namespace

bool admits(const Narrowing& narrowing, const Config& config) {
  return std::ranges::all_of(narrowing, [&](const auto& entry) {
    return std::ranges::binary_search(entry.second, config[entry.first]);
  });
}

Narrowing tidied(const std::vector<Knob>& knobs, Narrowing narrowing) {
  for (auto& [knob, positions] : narrowing) {
    std::ranges::sort(positions);
    positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
    if (knob >= knobs.size() || (!positions.empty() && positions.back() >= knobs[knob].values.size())) {
      throw InputError("the narrowing names a knob or a value that the study lacks");
    }
    if (positions.empty()) {
      throw InputError(fmt::format("the narrowing leaves {} no value", knobs[knob].name));
    }
  }
  std::erase_if(narrowing,
                [&](const auto& entry) { return entry.second.size() == knobs[entry.first].values.size(); });
  return narrowing;
}

Narrowing parse_narrowing(const std::vector<Knob>& knobs, const std::vector<std::string>& terms,
                          Narrowing before) {
  const std::vector<std::string> names = knob_names(knobs);
  for (const std::string& term : terms) {
    if (term == "all") {
      before.clear();
      continue;
    }
    const std::size_t equals = term.find('=');
    if (equals == std::string::npos) {
      throw InputError(fmt::format("--only: '{}' is not of the form knob=a,b or knob=low..high", term));
    }
    const std::string name(trim(term.substr(0, equals)));
    const std::size_t knob = std::ranges::find(names, name) - names.begin();
    if (knob == names.size()) {
      throw InputError("--only: " + unknown_name("knob", name, names));
    }
    before[knob] = positions_of(knobs[knob], term.substr(equals + 1));
  }
  return tidied(knobs, std::move(before));
}

std::vector<std::string> terms_of(const std::vector<Knob>& knobs, const Narrowing& narrowing) {
  std::vector<std::string> terms;
  for (const auto& [knob, positions] : narrowing) {
    std::vector<std::string> values;
    for (const std::uint32_t position : positions) {
      values.push_back(to_string(knobs.at(knob).values.at(position)));
    }
    terms.push_back(knobs.at(knob).name + "=" + join(values, ","));
  }
  return terms;
}

} // namespace ridgeline
