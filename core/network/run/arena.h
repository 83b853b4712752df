// Plans where every tensor of a run lies. Those that are never needed at the same time share their bytes.
#pragma once

#include <cstdint>
#include <vector>

namespace ridgeline::network {

struct Span {
  std::int64_t bytes = 0;
  std::size_t first = 0; // The steps that need it, both included.
  std::size_t last = 0;
};

struct Arena {
  std::vector<std::int64_t> offsets; // For each span; multiples of the alignment.
  std::int64_t bytes = 0;
};

// The largest span goes first, and each takes the lowest offset that is free all its life.
[[nodiscard]] Arena plan_arena(const std::vector<Span>& spans, std::int64_t alignment);

} // namespace ridgeline::network
