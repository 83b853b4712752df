// Samples the CPU use and the memory of a process and all below it, from outside.
#pragma once

#include "core/profiler/trace/builder.h"

namespace ridgeline::capture {

class Sampler {
public:
  Sampler(trace::Builder& builder, int process) : builder_(builder), root_(process) {}

  void sample(std::int64_t time_ns) { sample(root_, time_ns); }

private:
  void sample(int process, std::int64_t time_ns);

  trace::Builder& builder_;
  int root_;
  std::map<int, std::pair<std::int64_t, std::int64_t>> earlier_; // The last sample's time and CPU time.
};

} // namespace ridgeline::capture
