// From an event of a trace to something to tune: a PyTorch operator's task, or the start of a kernel's
// description.
#pragma once

#include "core/space/trial/unit.h"

#include <optional>
#include <string>
#include <string_view>

namespace ridgeline::study {

struct TracedTask {
  std::string text;   // As `ridgeline tune` takes it.
  std::string caveat; // What the trace did not record, and so has its default. Empty if nothing.
};

// For a matmul, a linear layer or a 2-D convolution that was recorded with its shapes.
[[nodiscard]] std::optional<TracedTask> traced_task(std::string_view name, std::string_view detail);

// With the kernel's short name. Nothing unless a grid and a block were recorded.
[[nodiscard]] std::optional<Launch> traced_launch(std::string_view name, std::string_view detail);
// A CUDA file with that name, grid and block, to which the user adds the source, the knobs and the buffers.
[[nodiscard]] std::string kernel_outline(const Launch& launch);

} // namespace ridgeline::study
