// How a GPU's limits and a unit's launches sit in a column. Stored libraries depend on these forms.
#pragma once

#include "core/space/trial/target.h"

#include <nlohmann/json_fwd.hpp>

namespace ridgeline {

// A network's stored plan has launches too. A type can have only one JSON form in a program: of two, the
// linker would silently keep one.
void to_json(nlohmann::json& json, const Launch& launch);
void from_json(const nlohmann::json& json, Launch& launch);

} // namespace ridgeline

namespace ridgeline::store {

// Each `decode` gives nothing if the column is damaged.

[[nodiscard]] std::string encode_gpu(const Gpu& gpu);
[[nodiscard]] std::optional<Gpu> decode_gpu(const std::string& text);

// All but its source, which has a column of its own.
[[nodiscard]] std::string encode_unit(const Unit& unit);
[[nodiscard]] std::optional<Unit> decode_unit(const std::string& text);

} // namespace ridgeline::store
