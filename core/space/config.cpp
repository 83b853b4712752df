#include "core/space/config.h"

#include <fmt/core.h>

namespace ridgeline {

std::size_t ConfigHash::operator()(const Config& config) const {
  std::uint64_t hash = 0;
  for (const std::uint32_t position : config) {
    hash = (hash + position + 1) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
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
