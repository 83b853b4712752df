// Options that more than one command takes.
#pragma once

#include "app/cli/command.h"

namespace ridgeline::cli {

inline constexpr int max_threads = 4096;
inline constexpr std::int64_t max_trials = 1'000'000'000'000;

[[nodiscard]] inline Option expr_option() {
  return {"--expr", "TEXT", "Your own index expression, in place of an operator"};
}

[[nodiscard]] inline Option einsum_option() {
  return {"--einsum", "PATTERN", "A contraction such as 'abk,kc->acb', in place of an operator"};
}

[[nodiscard]] inline Option device_option() {
  return {"--device", "NAME", "Where to run; `ridgeline devices` lists them (default: follows the task)"};
}

[[nodiscard]] inline Option target_option() {
  return {"--target", "ISA", "Only build, for a CPU that is not here: aarch64, neon_dot, avx2, ..."};
}

[[nodiscard]] inline Option threads_option() {
  return {"--threads", "N", "Threads for the kernel (default: all cores)"};
}

[[nodiscard]] inline Option accuracy_option() {
  return {"--accuracy", "LEVEL", "default, or fast: Strassen and Winograd run without their guards"};
}

[[nodiscard]] inline Option force_option() {
  return {"--force", "", "Replace a file even if Ridgeline did not write it"};
}

[[nodiscard]] inline Option only_option() {
  return {"--only", "KNOB=A,B", "Search only these values, or LOW..HIGH, or all again; may be repeated"};
}

} // namespace ridgeline::cli
