// What follows from a study's task and one config alone, with nothing built or run.
#pragma once

#include "core/explain/traffic/traffic.h"
#include "core/library/store/library.h"

#include <memory>

namespace ridgeline {
struct Task;
}

namespace ridgeline::analysis {

// One stage of a generated kernel, or all of a kernel whose stages are not known.
struct StageWork {
  std::string name;
  std::string function;    // In the object code.
  std::string knob_prefix; // What the names of its knobs start with: nothing, or "Y.".
  double iterations = 0;   // Of its inner loop, in one call; 0 if only the machine code can tell.
  double flops = 0; // Masked lanes included, if it is a plain sum of products. These count iterations better.
  double parts = 0; // That can run at once; 0 if unknown.
};

// What a call does for input that passes the guards. The guards and the fallback are no part of it.
struct KernelWork {
  std::vector<StageWork> stages;   // In the order that they run.
  double own_bytes = 0;            // What the buffers of a user's kernel hold; 0 for a generated one.
  double largest_buffer_bytes = 0; // Likewise.
  double work_share = 1;           // Of the plain formula's FLOPs, that all stages together do.
  bool is_f64 = false;             // As the study's peak is.
};

// Copies share one immutable state, so any thread may use them.
class StaticAnalysis {
public:
  // Throws InputError for a recorded space, and if the task cannot be read.
  StaticAnalysis(store::Library& library, const store::Study& study);

  [[nodiscard]] const Task& task() const;
  // Whether this release's generator, or the kernel's source as it is known, still makes the study's configs.
  [[nodiscard]] bool is_current() const;

  // These are empty where the loops are not known.
  [[nodiscard]] std::string nest_text(const Config& config) const;
  // The loop IR after each pass of the compiler.
  [[nodiscard]] std::string passes_text(const Config& config) const;
  [[nodiscard]] Traffic traffic(const Trial& trial) const;
  [[nodiscard]] KernelWork work(const Config& config) const;
  // Null unless it is current.
  [[nodiscard]] const Space* space() const;
  // The generator's model, whose ratios alone mean anything. Empty for a user's kernel.
  [[nodiscard]] std::function<double(const Config&)> estimate() const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

} // namespace ridgeline::analysis
