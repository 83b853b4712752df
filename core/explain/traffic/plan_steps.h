// Facts about the steps of a CPU plan, which its text, its traffic and its stages all need.
#pragma once

#include "core/compiler/schedule/cpu/plan.h"

#include <set>

namespace ridgeline::analysis {

// Whether it tests the inputs, and adds nothing to an output.
[[nodiscard]] bool is_guard(const schedule::CpuPlan& plan, const schedule::Step& step);
// Whether the operand was packed when the kernel was created, so that a call reads only that copy.
[[nodiscard]] bool is_packed_once(const schedule::Compute& compute, int read);
// What an operand's packed copy holds.
[[nodiscard]] double packed_bytes(const schedule::CpuPlan& plan, const schedule::Compute& compute, int read);
// The buffers that its formula reads, packed or not. For a copy, the source and those of its indices.
[[nodiscard]] std::set<int> buffers_read(const schedule::Step& step);

} // namespace ridgeline::analysis
