// The window's command line. It is read before Qt starts, so that a mistake is reported with or without a
// display.
#pragma once

#include "widgets/state/compare_order.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ridgeline::gui {

struct Arguments {
  std::filesystem::path library;
  std::vector<std::filesystem::path> files; // Recorded spaces, or so it seems.
  widgets::CompareOrder comparison;
  std::int64_t study = 0;
  std::string view;
  std::string filter;
  std::string theme;
  std::string screenshot;
  bool force = false;
  std::optional<std::pair<int, int>> size;
  std::string reply; // For --help and --version: print this, and do nothing else.
};

// Throws InputError, also if the library cannot be opened or lacks the study.
[[nodiscard]] Arguments read_arguments(const std::vector<std::string>& words);

} // namespace ridgeline::gui
