// Runs a loop's body through LLVM MCA's model of a CPU.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/decoder.h"

namespace ridgeline::codegen {

// For one iteration, once the loop is in its stride.
struct Throughput {
  double cycles = 0;
  double port_cycles = 0; // Of the busiest port, or of dispatch.
  std::vector<Port> ports;
};

// Empty if this LLVM has no model of that CPU, or the model lacks one of the instructions.
[[nodiscard]] std::optional<Throughput> simulate(const Code& body, const std::string& cpu_name);
// LLVM's name for this machine's CPU.
[[nodiscard]] std::string host_cpu();

} // namespace ridgeline::codegen
