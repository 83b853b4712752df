// A network with the kernels that the library has for it, for running and exporting.
#pragma once

#include "core/network/roster.h"

namespace ridgeline::network {

// Whether whole networks can run on it, which takes a device of this machine.
[[nodiscard]] bool is_here(const measure::DeviceInfo& device);
// The model of a network's study. Throws InputError if the file is gone or has changed.
[[nodiscard]] Network load_again(const store::Study& study);

// It holds pointers into itself.
class Ready {
public:
  // As its study left it. Both throw InputError, also if an operator is not supported.
  Ready(store::Library& library, const store::Study& tuned);
  // As the latest study of this model on this device left it, or else from its tasks' own studies.
  Ready(store::Library& library, const Model& model, measure::DeviceInfo on);
  Ready(const Ready&) = delete;
  Ready& operator=(const Ready&) = delete;

  const measure::DeviceInfo device;
  const Network network;
  const std::optional<store::Study> study;

private:
  const Ledger ledger_;

public:
  Roster roster;
  const Lineup lineup;
};

} // namespace ridgeline::network
