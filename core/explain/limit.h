// Names what limits a kernel: of its hot loops together and each level of memory, the one that needs longest.
// It only sees numbers, so it needs no device to test.
#pragma once

#include "core/explain/hot_loops.h"

namespace ridgeline::analysis {

enum class Limit : std::uint8_t {
  unknown,
  arithmetic, // Its units are busy with full vectors.
  narrow,     // They are busy, with vectors narrower than they could be.
  division,   // The unit for divisions and square roots is.
  spills,
  latency, // Too few independent sums.
  loads,
  addresses,
  shuffles,
  calls,
  cache,     // Data is fetched again and again.
  bandwidth, // Data is fetched once, and that takes the time.
  threads,
  occupancy,
  overhead, // What is outside the inner loops.
};

[[nodiscard]] const char* to_string(Limit limit);

struct Evidence {
  const store::Study& study;
  const Trial& trial; // It is ok.
  KernelWork work;
  Traffic traffic;
  Ceilings ceilings;
  std::vector<KernelLoop> loops; // The hot ones, the longest first.
};

struct Finding {
  Limit limit = Limit::unknown;
  std::string level;  // For `cache` and `bandwidth`.
  std::string clause; // A sentence with no full stop.
  // Whole sentences: on a fault of another hot loop, and on what a change to the source could do.
  std::string remarks;
  double loop_s = 0;       // What the hot loops need in one call, if that is known.
  bool is_sole = false;    // A level of memory takes nearly all the time, and no hot loop has a fault.
  bool is_at_peak = false; // As measured.
};

[[nodiscard]] Finding find_limit(const Evidence& evidence);

// The share of the loop's instructions.
[[nodiscard]] double share_of(const codegen::InnerLoop& loop, codegen::Job job);
[[nodiscard]] const char* to_string(codegen::Job job);
inline constexpr std::array all_jobs{codegen::Job::arithmetic, codegen::Job::memory, codegen::Job::address,
                                     codegen::Job::control, codegen::Job::move};

} // namespace ridgeline::analysis
