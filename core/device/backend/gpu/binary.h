// What a compiler makes of a unit, and the two ways in which a unit is refused.
#pragma once

#include "core/base/error.h"
#include "core/space/trial/target.h"

namespace ridgeline::gpu {

// What one launch's function uses. A figure that the compiler does not give is -1.
struct Resources {
  std::int64_t registers = -1;    // For each thread.
  std::int64_t spill_bytes = -1;  // That each thread stores.
  std::int64_t shared_bytes = -1; // Static, for each block.
  std::int64_t max_threads = -1;  // In a block of this function.
};

struct Binary {
  std::string code; // A CUBIN or an OpenCL binary. Empty where the device builds from its own cache.
  // The linker's name for each launch's function, and then for each __constant__ array.
  std::vector<std::string> symbols;
  std::vector<Resources> resources; // For each launch.
};

// The source is at fault. The first line of the text is the compiler's first error.
class BuildError : public WorkError {
public:
  explicit BuildError(const std::string& log);
};

// Why the device cannot run the unit, if so. `resources` may be empty, before a build.
[[nodiscard]] std::optional<std::string> limit_fault(const Unit& unit, const Gpu& gpu,
                                                     const std::vector<Resources>& resources = {});

} // namespace ridgeline::gpu
