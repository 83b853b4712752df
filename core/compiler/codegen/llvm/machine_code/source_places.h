// Where in a user's source an instruction comes from, by the debug information of its object code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ridgeline::codegen {

struct SourcePlace {
  int line = 0; // In the file of the function that it is compiled into; 0 if that is not known.
  // The line and column in each function that was inlined on the way to it. The copies that a compiler makes
  // of one loop have the same.
  std::vector<std::pair<int, int>> path;
};

// One for each address.
[[nodiscard]] std::vector<SourcePlace> source_places(const std::string& elf,
                                                     const std::vector<std::uint64_t>& addresses);

} // namespace ridgeline::codegen
