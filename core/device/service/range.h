// An NVTX range over a scope, so that a profiler shows what a worker is doing.
#pragma once

#include "core/runtime/ranges.h"

namespace ridgeline::measure {

class Range {
public:
  explicit Range(const char* name) { rl_range_push(name); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { rl_range_pop(); }
};

} // namespace ridgeline::measure
