#include "core/space/config.h"

#include "core/base/hash.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline {

std::size_t ConfigHash::operator()(const Config& config) const {
  return xxhash({reinterpret_cast<const char*>(config.data()), config.size() * sizeof(Config::value_type)});
}

std::optional<double> number_of(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    return static_cast<double>(*whole);
  }
  const auto* real = std::get_if<double>(&value);
  return real == nullptr ? std::nullopt : std::optional(*real);
}

std::optional<std::uint32_t> find_value(const Knob& knob, std::string_view text) {
  auto found = std::ranges::find(knob.values, text, [](const Value& value) { return to_string(value); });
  if (const std::optional<double> number = parse_real(text); number && found == knob.values.end()) {
    found = std::ranges::find(knob.values, number, number_of);
  }
  return found == knob.values.end() ? std::nullopt
                                    : std::optional<std::uint32_t>(found - knob.values.begin());
}

std::vector<std::string> value_names(const Knob& knob) {
  std::vector<std::string> names(knob.values.size());
  std::ranges::transform(knob.values, names.begin(), [](const Value& value) { return to_string(value); });
  return names;
}

std::vector<std::string> knob_names(const std::vector<Knob>& knobs) {
  std::vector<std::string> names(knobs.size());
  std::ranges::transform(knobs, names.begin(), &Knob::name);
  return names;
}

std::string to_string(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string to_string(const std::vector<Knob>& knobs, const Config& config) {
  std::string text;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    text +=
        fmt::format("{}{}={}", i == 0 ? "" : ",", knobs[i].name, to_string(knobs[i].values.at(config.at(i))));
  }
  return text;
}

} // namespace ridgeline
