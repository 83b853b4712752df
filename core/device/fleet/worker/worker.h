// `ridgeline worker`: offers this machine's devices to a fleet.
#pragma once

#include "core/device/fleet/link/credentials.h"

#include <functional>
#include <stop_token>
#include <vector>

namespace ridgeline::fleet {

struct WorkerOptions {
  Access access;
  std::string key;
  std::vector<std::string> devices; // With none, every CUDA GPU, or else the CPU.
  std::string name;                 // Empty for the host's name and the process's id.
  int jobs = 0;                     // Parallel builds for each device; 0 chooses.
  double replay_share = 0;          // Of a recorded trial's time, for which the `replay` device waits.
};

// Runs until `stop`. Throws InputError, and WorkError if the server cannot be reached at first or shuts it
// out. `tell` is called on any thread.
void run_worker(const WorkerOptions& options, const std::function<void(const std::string&)>& tell,
                const std::stop_token& stop);

} // namespace ridgeline::fleet
