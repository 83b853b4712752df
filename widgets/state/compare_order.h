// A comparison as the window's arguments ask for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ridgeline::widgets {

// What is left out keeps the form's value.
struct CompareOrder {
  std::vector<std::string> strategies;
  std::optional<std::int64_t> seeds;
  std::optional<std::int64_t> trials;
};

} // namespace ridgeline::widgets
