// A workload's buffers on a GPU. Each lies between guard bands, since a GPU lets a kernel write past a
// buffer's end without a fault.
#pragma once

#include "core/device/backend/gpu/context.h"
#include "core/device/service/runner/check/workload.h"

namespace ridgeline::measure {

class DeviceBuffers {
public:
  // Copies the inputs to the device. Throws OverLimit.
  DeviceBuffers(gpu::Context& context, const std::vector<Slot>& slots);

  [[nodiscard]] const std::vector<gpu::Memory*>& buffers() const { return pointers_; }

  // Copies the inputs again.
  void write_inputs();
  // Takes the host's outputs, as they are now, as what the device's start from.
  void keep_start();
  // Gives that content back to all outputs, or to those that each call needs afresh.
  void reset_outputs(bool only_restored);
  void fetch_outputs();

  // Each names a buffer that was spoilt, and fixes all that were.
  [[nodiscard]] std::optional<std::string> take_overrun();
  [[nodiscard]] std::optional<std::string> take_changed_input();

private:
  struct Pair {
    Slot slot;
    std::unique_ptr<gpu::Memory> memory;
    std::unique_ptr<gpu::Memory> start; // Of an output.
  };

  std::vector<Pair> pairs_;
  std::vector<gpu::Memory*> pointers_;
};

// Whether the device's buffer starts with these bytes.
[[nodiscard]] bool holds(gpu::Memory& memory, std::span<const char> data);

} // namespace ridgeline::measure
