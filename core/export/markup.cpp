#include "core/export/markup.h"

#include "core/export/data/json_values.h"

#include <fmt/core.h>

namespace ridgeline::exporting {
namespace {

std::string valid_utf8(std::string_view text) {
  return Json::parse(dump(Json(text))).get<std::string>();
}

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ';
}

} // namespace

std::string xml_text(std::string_view text) {
  std::string safe;
  for (const char c : valid_utf8(text)) {
    if (std::string_view("&<>\"'\n\t").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += is_control(c) ? '?' : c;
    }
  }
  return safe;
}

std::string markdown_text(std::string_view text) {
  std::string safe;
  for (const char c : valid_utf8(text)) {
    safe += std::string_view("\\`*_[]<>|&~#!$@").find(c) != std::string_view::npos ? "\\" : "";
    safe += is_control(c) ? ' ' : c;
  }
  return safe;
}

} // namespace ridgeline::exporting
