// What is said to `ridgeline-network`, the worker that runs whole networks.
#pragma once

#include "core/device/measure/workers/messages.h"
#include "core/network/run/package.h"

#include <cmath>

namespace ridgeline::network {

// Times packages of one network in turn.
struct EndToEndRun {
  Frame frame;
  std::string weights_path;
  std::vector<Package> packages;
  // The inputs of `batch` samples. With none, they are random, and each of the batch sizes is timed.
  std::vector<std::string> inputs;
  std::int64_t batch = 1;
  double time_s = 0;    // With 0 and inputs, nothing is timed.
  double timeout_s = 0; // For each call.
  double open_timeout_s = 0;
  double retake_until_s = HUGE_VAL; // A time on the clock, after which disturbed calls stand.
  std::string lock;                 // The device's.
};

struct Timing {
  std::string fault;             // Why it cannot run; the rest is then empty.
  bool agrees = true;            // With the first package's outputs.
  std::vector<double> samples_s; // Each is a call of every sequence that was timed.
  std::vector<double> clean_s;   // Those of them that no other work disturbed.
  // For each sequence and step: the lower quartile, and the time in the last call. Empty if it was not timed.
  std::vector<std::vector<double>> steps_s;
  std::vector<std::vector<double>> last_steps_s;
};

struct RunResult {
  std::vector<Timing> timings;
  std::vector<std::string> outputs; // Of the first package, if the inputs were given.
  bool has_bad_index = false;       // One of those led to an index out of range.
};

inline auto fields(Port& x) {
  return std::tie(x.name, x.type, x.shape, x.is_batched);
}
inline auto fields(Frame& x) {
  return std::tie(x.driver, x.threads, x.device_model, x.device_index, x.inputs, x.outputs);
}
inline auto fields(Code& x) {
  return std::tie(x.image, x.launches, x.status);
}
inline auto fields(Step& x) {
  return std::tie(x.name, x.kind, x.code, x.vendor, x.numbers, x.places);
}
inline auto fields(Sequence& x) {
  return std::tie(x.batch, x.steps);
}
inline auto fields(Package& x) {
  return std::tie(x.codes, x.sequences, x.arena_bytes);
}
inline auto fields(EndToEndRun& x) {
  return std::tie(x.frame, x.weights_path, x.packages, x.inputs, x.batch, x.time_s, x.timeout_s,
                  x.open_timeout_s, x.retake_until_s, x.lock);
}
inline auto fields(Timing& x) {
  return std::tie(x.fault, x.agrees, x.samples_s, x.clean_s, x.steps_s, x.last_steps_s);
}
inline auto fields(RunResult& x) {
  return std::tie(x.timings, x.outputs, x.has_bad_index);
}

} // namespace ridgeline::network
