// Which of a kernel's inner loops take its time. MCA gives the cycles of one iteration; this counts the
// iterations, and turns cycles into seconds.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"
#include "core/explain/ceilings.h"
#include "core/explain/static_analysis.h"

namespace ridgeline::analysis {

struct KernelLoop {
  // "of stage Y", "at line 27" or "at 0x13fd"; empty for a kernel's only loop.
  std::string place;
  StageWork stage;
  codegen::InnerLoop code;
  double time_s = 0; // In one call, if every load hit L1. Only a hot loop has it, and 0 is not known.
  // Of a user's kernel: another loop is nested deeper, so this one may visit each row, and not each element.
  bool is_doubtful = false;

  // "the inner loop of stage Y"
  [[nodiscard]] std::string name() const { return "the inner loop" + (place.empty() ? "" : " " + place); }
};

// An estimate of this many times what was measured is wrong.
inline constexpr double refuting_ratio = 1.5;

// Those that need at least a few percent of all the loops' time, the longest first. Of a user's `loops`, the
// first is the busiest.
[[nodiscard]] std::vector<KernelLoop> hot_loops(std::vector<KernelLoop> loops, const KernelWork& work,
                                                const store::Study& study, const Trial& trial,
                                                const Ceilings& ceilings);

// The share of the threads that have a part of the stage to run, on average.
[[nodiscard]] double busy_share(const StageWork& stage, const Target& target);
// Of MCA's model, in the type of the study's peak.
[[nodiscard]] double peak_flops_per_cycle(const codegen::InnerLoop& loop, const KernelWork& work);

} // namespace ridgeline::analysis
