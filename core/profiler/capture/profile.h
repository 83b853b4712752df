// Runs a program under capture, unchanged, and gives its trace.
#pragma once

#include "core/profiler/trace/trace.h"

#include <functional>
#include <map>
#include <optional>

namespace ridgeline::capture {

struct Options {
  std::vector<std::string> command; // The program is looked up on PATH.
  double delay_s = 0;
  std::optional<double> duration_s;
  // Keep only what overlaps an NVTX range of this name, or lies between cudaProfilerStart and Stop.
  std::optional<std::string> range;
  bool profiler_api = false;
  int output = -1; // Becomes its stdout and stderr, and it then has no input. By default it has ours.
};

// Called on the capturing thread, many times a second. Either may be empty.
struct Hooks {
  std::function<int()> signal;                             // One to send to the program now, or 0.
  std::function<std::map<std::string, double>()> counters; // The machine's, such as a GPU's clock.
};

struct Profile {
  trace::Trace trace;
  int status = 0; // The program's, or minus the signal that ended it.
};

// It ends when the program does. Throws InputError if that cannot start.
[[nodiscard]] Profile profile(const Options& options, const Hooks& hooks);

// Whether a program here could have GPU activity at all.
[[nodiscard]] bool has_driver();

} // namespace ridgeline::capture
