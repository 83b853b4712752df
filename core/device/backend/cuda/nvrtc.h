// Compiles CUDA text with NVRTC, which needs no driver and no GPU. All of these throw gpu::Unavailable where
// it is not installed.
#pragma once

#include "core/device/backend/gpu/context.h"

namespace ridgeline::cuda {

// "NVRTC 13.0"
[[nodiscard]] std::string compiler_name();
[[nodiscard]] int compiler_major();
// The -I flags for the toolkit's headers.
[[nodiscard]] std::vector<std::string> include_flags();
// 90 for sm_90.
[[nodiscard]] std::vector<int> known_architectures();

// `constants` name __constant__ arrays. Throws gpu::BuildError.
[[nodiscard]] gpu::Binary compile(const Unit& unit, int architecture,
                                  const std::vector<std::string>& constants = {});
[[nodiscard]] std::string compile_to_ptx(const Unit& unit, int architecture);

// What ptxas -v says of one function.
[[nodiscard]] gpu::Resources read_resources(const std::string& log, const std::string& symbol);

} // namespace ridgeline::cuda
