// Each parser of Ridgeline's own, as a function of bytes. It may refuse them with an InputError; any other
// exception, like a crash, is a finding.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ridgeline::fuzz {

struct Target {
  std::string name; // Also its folder in seeds/.
  void (*read)(std::string_view bytes) = nullptr;

  [[nodiscard]] bool accepts(std::string_view bytes) const;
};

[[nodiscard]] const std::vector<Target>& targets();

} // namespace ridgeline::fuzz
