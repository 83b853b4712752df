// The imagined GPU behind the stand-in libraries. It has one stream, whose commands run only when the host
// waits for them, so that code which forgets to wait reads stale data, as it may on a real GPU.
#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <string>

namespace stand_in {

struct Gpu {
  bool has_context = false;
  CUresult sticky = CUDA_SUCCESS;
  std::deque<std::function<void()>> queue;
  std::function<bool()> is_gate_open; // Of the latest wait on memory.
  double clock_s = 0;                 // Runs only while a command does.
  double power_w = 50;                // While a command runs.
  double busy_energy_j = 0;

  // Ends the process where a real GPU would never answer.
  CUresult enqueue(CUstream stream, std::function<void()> command);
  CUresult drain();
};

Gpu& gpu();
// An environment variable that says how the GPU behaves; empty if it is not set.
std::string setting(const char* name);

} // namespace stand_in
