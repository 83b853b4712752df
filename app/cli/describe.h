// A study in words, as several commands show it.
#pragma once

#include "core/library/store/library.h"

namespace ridgeline::cli {

// "1 trial", "4,362 trials"
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
// "matmul 512×512×512 f32 on cpu, 2 threads"
[[nodiscard]] std::string subject(const store::Study& study);
// Its task, which for a log is its shorter title.
[[nodiscard]] std::string listed_name(const store::Study& study);
// "1.06× oneDNN"; empty with no best or no vendor library.
[[nodiscard]] std::string against_vendor(const store::Study& study);
// The GFLOPS for that time; empty where the work is unknown.
[[nodiscard]] std::string speed(const store::Study& study, double time_s);
// Several lines: the best result, its config, and what was spent.
[[nodiscard]] std::string report(store::Library& library, const store::Study& study);

} // namespace ridgeline::cli
