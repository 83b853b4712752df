// The bytes that each level of memory serves in one call, estimated from a plan's loops. docs/explain.md
// gives the model.
#pragma once

#include <string>
#include <vector>

namespace ridgeline::schedule {
struct CpuPlan;
namespace gpu {
struct GpuPlan;
}
} // namespace ridgeline::schedule

namespace ridgeline {
struct Target;
}

namespace ridgeline::analysis {

struct Level {
  std::string name; // "L1", "L2", "L3" and "memory"; on a GPU, "cache" and "memory".
  double bytes = 0; // Between it and the level that is nearer the core, in both directions.
};

struct Traffic {
  std::vector<Level> levels; // The nearest first.
  double data_bytes = 0;     // What the arguments hold, which a level that they do not fit above must move.
};

// `cold` says that the caches are flushed before each call.
[[nodiscard]] Traffic estimate_traffic(const schedule::CpuPlan& plan, bool cold);
[[nodiscard]] Traffic estimate_traffic(const schedule::gpu::GpuPlan& plan, const Target& target, bool cold);
// For a kernel that only says how many bytes it moves. They come from the nearest level that holds them.
[[nodiscard]] Traffic declared_traffic(double bytes, const Target& target, bool cold);

} // namespace ridgeline::analysis
