#include "core/library/store/unit_encoding.h"

#include <nlohmann/json.hpp>

namespace ridgeline {

// NOLINTBEGIN: the names and the casts are the JSON library's.
NLOHMANN_JSON_SERIALIZE_ENUM(Language, {{Language::c, "c"},
                                        {Language::cpp, "c++"},
                                        {Language::cuda, "cuda"},
                                        {Language::opencl, "opencl"}})
NLOHMANN_JSON_SERIALIZE_ENUM(GpuApi, {{GpuApi::cuda, "cuda"}, {GpuApi::opencl, "opencl"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Operand::Kind, {{Operand::Kind::buffer, "buffer"},
                                             {Operand::Kind::scalar, "scalar"},
                                             {Operand::Kind::local, "local"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Copy, to_device, pinned, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizedGrid, size, scale, unit, blocks)

// Calls `visit` with each stored key and its member.
static void each_field(auto& gpu, const auto& visit) {
  visit("language", gpu.api);
  visit("architecture", gpu.architecture);
  visit("is_processor", gpu.is_cpu);
  visit("has_f64", gpu.has_f64);
  visit("compute_units", gpu.compute_units);
  visit("vector_bytes", gpu.vector_bytes);
  visit("most_threads", gpu.max_threads);
  visit("most_block", gpu.max_block);
  visit("most_grid", gpu.max_grid);
  visit("shared_bytes", gpu.shared_bytes);
  visit("most_buffer_bytes", gpu.max_buffer_bytes);
  visit("rated_bytes_per_s", gpu.rated_bytes_per_s);
}

static void to_json(nlohmann::json& json, const Gpu& gpu) {
  each_field(gpu, [&](const char* key, const auto& member) { json[key] = member; });
}

static void from_json(const nlohmann::json& json, Gpu& gpu) {
  each_field(gpu, [&](const char* key, auto& member) { json.at(key).get_to(member); });
}

static void to_json(nlohmann::json& json, const Operand& operand) {
  json = {{"kind", operand.kind},
          {"buffer", operand.buffer},
          {"type", to_string(operand.type)},
          {"bytes", std::vector<std::uint8_t>(operand.bytes.begin(), operand.bytes.end())}};
}

static void from_json(const nlohmann::json& json, Operand& operand) {
  const auto bytes = json.at("bytes").get<std::vector<std::uint8_t>>();
  operand = {json.at("kind"), json.at("buffer"), parse_type(json.at("type").get<std::string>()).value(),
             std::string(bytes.begin(), bytes.end())};
}

static void each_launch_field(auto& launch, const auto& visit) {
  visit("kernel", launch.kernel);
  visit("grid", launch.grid);
  visit("block", launch.block);
  visit("shared_bytes", launch.shared_bytes);
  visit("operands", launch.operands);
}

void to_json(nlohmann::json& json, const Launch& launch) {
  each_launch_field(launch, [&](const char* key, const auto& member) { json[key] = member; });
  if (launch.sized_grid) {
    json["sized_grid"] = *launch.sized_grid;
  }
}

void from_json(const nlohmann::json& json, Launch& launch) {
  each_launch_field(launch, [&](const char* key, auto& member) { json.at(key).get_to(member); });
  if (json.contains("sized_grid")) {
    launch.sized_grid = json["sized_grid"].get<SizedGrid>();
  }
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Table, buffer, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, language, flags, scratch_bytes, launches)
// NOLINTEND

namespace store {

using Json = nlohmann::json;

std::string encode_gpu(const Gpu& gpu) {
  return Json(gpu).dump();
}

std::optional<Gpu> decode_gpu(const std::string& text) {
  try {
    return Json::parse(text).get<Gpu>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

std::string encode_unit(const Unit& unit) {
  Json json = unit;
  if (unit.copy) {
    json["copy"] = *unit.copy;
  }
  if (unit.status) {
    json["status"] = *unit.status;
  }
  json["tables"] = unit.tables;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<Unit> decode_unit(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    Unit unit = json.get<Unit>();
    if (json.contains("copy")) {
      unit.copy = json["copy"].get<Copy>();
    }
    if (json.contains("status")) {
      unit.status = json["status"].get<int>();
    }
    unit.tables = json.value("tables", unit.tables);
    return unit;
  } catch (const Json::exception&) {
    return std::nullopt;
  } catch (const std::bad_optional_access&) {
    return std::nullopt;
  }
}

} // namespace store
} // namespace ridgeline
