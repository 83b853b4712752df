// Makes "fleet:KEY" a device of this program.
#pragma once

#include "core/device/fleet/link/credentials.h"

#include <functional>

namespace ridgeline::fleet {

struct Options {
  Access access; // What it leaves out is read from the user's settings, each time that it is needed.
  std::optional<int> priority;
  double patience_s = 600; // A study fails after so long with no worker or no server.
  // Gets warnings, on the thread of the study that they concern. May be empty.
  std::function<void(const std::string&)> tell;
};

// It connects only once such a device is named.
void use_fleet(Options options);

} // namespace ridgeline::fleet
