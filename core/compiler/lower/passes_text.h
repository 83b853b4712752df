// The listing of the IR after each pass, on any device, and its parts.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ridgeline::ir {
struct Module;
}

namespace ridgeline::lower {

// Called with each pass's name and its result.
using Observer = std::function<void(const std::string& pass, const ir::Module& module)>;

// Each pass has a heading, and under that the whole IR if the pass changed it.
[[nodiscard]] std::string text_after_passes(const std::function<ir::Module(const Observer&)>& run);

struct PassText {
  std::string name;
  std::string text;
  bool has_changed = true;
};

[[nodiscard]] std::vector<PassText> split_passes(const std::string& listing);

} // namespace ridgeline::lower
