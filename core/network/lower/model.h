// Which network is meant: a file, and how it is to be read. Its text is the `task` of a network's study.
#pragma once

#include "core/network/graph/graph.h"

#include <filesystem>

namespace ridgeline::network {

struct Model {
  std::filesystem::path path;
  graph::Shapes shapes;
  std::vector<std::int64_t> batches; // Ascending. Empty unless a shape starts with "?".
  bool fuses = true;

  // As a shell would pass it to `tune`.
  [[nodiscard]] std::string text() const;
};

// From the values of `--shape` and `--batches`. Both throw InputError.
[[nodiscard]] Model make_model(const std::filesystem::path& path, const std::vector<std::string>& shapes,
                               const std::optional<std::string>& batches, bool fuses);
[[nodiscard]] Model parse_model(const std::string& text);

} // namespace ridgeline::network
