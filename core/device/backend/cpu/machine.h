// Reads the CPU that this process runs on.
#pragma once

#include "core/space/trial/target.h"

#include <string>
#include <vector>

namespace ridgeline::cpu {

// The instruction sets that can run here, the widest first.
[[nodiscard]] std::vector<std::string> supported_isas();
// With the widest of those, or the one that $RIDGELINE_ISA names, and a thread for each core that this
// process may use. Throws InputError.
[[nodiscard]] Target host_target();
// The sets of dot-product instructions that can run here, such as "avx512_vnni". None if $RIDGELINE_ISA is
// set, since that asks for code that runs elsewhere too.
[[nodiscard]] std::vector<std::string> dot_extensions();
// Whether this process may use AMX. Linux allows that only after this call.
bool allow_matrix_unit();
[[nodiscard]] std::string model_name();
// Whether an emulator such as qemu-user runs this process.
[[nodiscard]] bool is_emulated();
// The machine's memory, or a container's limit if that is less.
[[nodiscard]] std::int64_t memory_bytes();
// The vendor libraries that this build has.
[[nodiscard]] std::vector<std::string> vendor_names();

} // namespace ridgeline::cpu
