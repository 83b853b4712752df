// Measures the rate of multiply-adds on registers alone, which no kernel that does the plain formula's work
// can pass.
#pragma once

#include "core/compiler/tensor/program.h"
#include "core/runtime/runtime.h"
#include "core/space/trial/target.h"

namespace ridgeline::cpu {

// One sample of about a millisecond, on all of the target's threads.
[[nodiscard]] double sample_peak_gflops(const Target& target, Type type, rl_pool& pool);

} // namespace ridgeline::cpu
