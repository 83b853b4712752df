// What the formats that write JSON share. Private to this folder, which alone has the JSON library.
#pragma once

#include "core/space/config.h"

#include <nlohmann/json.hpp>

namespace ridgeline::exporting {

using Json = nlohmann::ordered_json;

[[nodiscard]] inline std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

[[nodiscard]] inline Json value_of(const Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

[[nodiscard]] inline Json config_of(const std::vector<Knob>& knobs, const Config& config) {
  Json json = Json::object();
  for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
    json[knobs[knob].name] = value_of(knobs[knob].values[config[knob]]);
  }
  return json;
}

} // namespace ridgeline::exporting
