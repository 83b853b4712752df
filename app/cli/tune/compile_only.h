// `tune --compile-only`: builds configs, and reports what each takes of a GPU.
#pragma once

#include "app/cli/arguments.h"

namespace ridgeline::cli {

inline constexpr int default_builds = 20;

// Gives the exit status.
[[nodiscard]] int run_compile_only(const Arguments& arguments, const study::StudyPlan& plan);

} // namespace ridgeline::cli
