// What does one option's work: a config of its task, a vendor library, or a move.
#pragma once

#include "core/device/measure/devices.h"
#include "core/library/store/library.h"
#include "core/network/lower/net.h"
#include "core/network/run/package.h"

namespace ridgeline::network {

struct LayerKernel {
  const Option* option = nullptr;      // One of those with its key.
  std::optional<store::StudyId> study; // That checked and timed the config. Empty for an untuned one.
  std::string config;                  // As `--config` takes it; empty until an untuned one is built.
  // Its study has kept no code for it that may ship. So the config is fitted to today's space, built, and
  // checked on export.
  bool is_carried = false;
  std::string vendor;                 // If a vendor library does the work.
  std::optional<Artefact> stored;     // The study's own, if the config is its best.
  std::vector<std::string> ruled_out; // Configs that have failed, which an untuned kernel must not be.

  std::optional<Code> code; // Once it is built. A vendor's, and a move on the CPU, stay empty.
  std::string fault;        // Why it cannot be used.

  std::optional<double> time_s; // In a whole network, or else in its study.
  int end_to_end_runs = 0;      // That the time is the mean of.

  [[nodiscard]] bool is_untuned() const {
    return option->kind == Option::Kind::task && !study && vendor.empty();
  }
};

// A study's best. Empty if it has none.
[[nodiscard]] std::optional<LayerKernel> best_kernel(store::Library& library, const store::Study& study,
                                                     const Option& option, Accuracy accuracy);

// The studies of a task whose kernels run on this device as they were timed.
[[nodiscard]] std::vector<store::Study> studies_for(store::Library& library, const std::string& task,
                                                    const measure::DeviceInfo& device);

enum class Checking : std::uint8_t { no, yes };
// Gives each its code or its fault, several at a time. With checking, code must also agree with the
// reference.
void build_kernels(const std::vector<LayerKernel*>& kernels, const measure::DeviceInfo& device,
                   const TimingOptions& timing, const std::stop_token& stop, Checking checking);

} // namespace ridgeline::network
