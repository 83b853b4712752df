// A program's space on a CUDA or OpenCL device, and the source that each config in it stands for. One loop
// nest prints in both languages, and no operator is special.
#pragma once

#include "core/compiler/schedule/gpu/scheduler.h"

namespace ridgeline::codegen {

// Raise it whenever a space's knobs, or the code for a config, can change.
inline constexpr int gpu_generator_version = 4;

// Copies share one immutable state.
class GpuGenerator {
public:
  // The target must have a `gpu`. Throws InputError for what the device cannot do.
  GpuGenerator(const tensor::Program& program, const Target& target);

  [[nodiscard]] Space space() const { return scheduler_.space(); }
  [[nodiscard]] Prior prior() const { return scheduler_.prior(); }
  // Its buffers are Program::arguments(), then its scratch buffers. Each must be aligned to 128 bytes. If the
  // program has ranges, the first scratch buffer holds a call's sizes as int64_t, and starts with the
  // largest.
  [[nodiscard]] Unit unit(const Config& config) const;

private:
  schedule::gpu::Scheduler scheduler_;
  Gpu gpu_;
  std::vector<std::int64_t> largest_sizes_;
};

// Fits the unit of a program with ranges, as `unit` gave it, to a call of these sizes.
void set_sizes(Unit& unit, const std::vector<std::int64_t>& sizes);

} // namespace ridgeline::codegen
