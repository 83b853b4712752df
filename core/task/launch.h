// How a GPU kernel is started. Generated kernels and the user's own both give one for each config.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace ridgeline {

struct Launch {
  std::string entry; // The kernel's name. A C++ template has its arguments: "sum<256, true>".
  std::array<std::int64_t, 3> grid{1, 1, 1};  // Blocks, or work-groups.
  std::array<std::int64_t, 3> block{1, 1, 1}; // Threads in each.
  std::int64_t shared_bytes = 0;              // Dynamic shared memory.
  // The kernel's parameters, in order, as positions among the task's arguments and then its scratch buffers.
  std::vector<int> arguments;

  bool operator==(const Launch&) const = default;
};

// One config as source text, and the launches that make one call of it.
struct KernelText {
  std::string source;
  std::vector<Launch> launches;
  std::vector<std::int64_t> scratch_bytes; // Working buffers, whose contents are undefined at each call.
};

} // namespace ridgeline
