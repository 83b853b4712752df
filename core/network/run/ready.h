// A network as the library has it, for running and exporting.
#pragma once

#include "core/network/run/execution_plan.h"
#include "core/network/run/messages.h"
#include "core/network/tune/layer_report.h"

namespace ridgeline::network {

// Whether whole networks can run on it, which takes a device of this machine.
[[nodiscard]] bool is_here(const measure::DeviceInfo& device);

struct Ready {
  measure::DeviceInfo device;
  Model model;
  std::optional<store::Study> study;
  TimingOptions timing;
  ExecutionPlan plan;
  std::vector<Row> rows; // For each step that does work.
};

// As its study left it. A study that has stored no plan is lowered by today's code, and each layer keeps its
// result. With an `accuracy` other than the study's, the kernels that this changes are left for
// `check_kernels` to build again. Both throw InputError, also if an operator is not supported, and WorkError.
[[nodiscard]] Ready ready_network(store::Library& library, const store::Study& study,
                                  std::optional<Accuracy> accuracy = {});

// What the user has said of a run. The rest is as the model was last tuned.
struct Wishes {
  bool has_shapes = false;
  bool has_threads = false;
};
// As the latest study of this model on this device left it, or else from its tasks' own studies.
[[nodiscard]] Ready ready_network(store::Library& library, Model model, measure::DeviceInfo device,
                                  const Wishes& wishes);

// With the times of a run in place of their own.
[[nodiscard]] std::vector<Row> with_times(std::vector<Row> rows, const Timing& timing);

// Builds each kernel whose code has not been compared with the reference again, and compares it. An untuned
// one that fails gives way to the machine model's next config. Throws WorkError.
void check_kernels(Ready& ready);

} // namespace ridgeline::network
