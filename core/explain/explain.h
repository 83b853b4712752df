// All that can be said of one trial's kernel. The command line and the Kernel view both show this.
#pragma once

#include "core/explain/advice.h"

namespace ridgeline::store {
class Library;
}

namespace ridgeline::analysis {

// Each kind of text that a kernel has: "loops", "passes", "source", "ir", "asm", "inner" or "ptx".
struct Listing {
  std::string kind;
  std::string text;
};

[[nodiscard]] std::vector<std::string> listing_kinds();

struct KernelCode {
  std::vector<Listing> listings; // In the order of `listing_kinds`.
  std::vector<KernelLoop> loops; // Of each stage, or each distinct one of a user's kernel.
  std::vector<std::string> gaps; // Why something is missing.

  // Null if it has none of that kind.
  [[nodiscard]] const std::string* find(const std::string& kind) const;
};

// Each instruction after its job, with its spills marked.
[[nodiscard]] std::string marked_text(const codegen::InnerLoop& loop);

// It runs a builder or a compiler, but nothing is timed.
[[nodiscard]] KernelCode read_kernel(store::Library& library, const store::Study& study,
                                     const StaticAnalysis& static_analysis, const Trial& trial);

struct Explanation {
  Trial trial; // With its time from the final race, if it won one.
  KernelCode code;
  std::vector<KernelLoop> hot_loops; // The longest first.
  Traffic traffic;
  Finding finding;
  Advice advice;
  std::string sentence;
  double work_share = 1; // As KernelWork's.
};

[[nodiscard]] Explanation explain(const store::Study& study, const StaticAnalysis& static_analysis,
                                  const Trial& trial, KernelCode code, const Ceilings& ceilings,
                                  const Columns& trials);

// What one part of the device would take over a call, if nothing else held it up.
struct Need {
  std::string name;    // "arithmetic", "inner loop", "inner loops", or a level's.
  double time_s = 0;   // Estimated; 0 if it has no ceiling.
  double bytes = 0;    // For a level.
  std::string ceiling; // "231 GFLOPS", "58.1 GiB/s"
  bool is_level = false;
};

// Empty for a failed trial.
[[nodiscard]] std::vector<Need> needs_of(const store::Study& study, const Explanation& explanation,
                                         const Ceilings& ceilings);

} // namespace ridgeline::analysis
