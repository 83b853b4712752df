// Made-up studies for the window's tests and benchmark.
#pragma once

#include "core/library/store/library.h"

namespace ridgeline::samples {

// Its task is 2 GFLOP, so 10 ms is 200 GFLOPS. The peak is 250, and the vendor library takes 12.5 ms. Its
// knobs are mr (2, 4, 8), nr (16, 32) and order ("mn", "=nm").
[[nodiscard]] store::Study small_study();

//   number  mr  nr  order  result
//   1       2   16  mn     40 ms
//   2       4   16  mn     20 ms
//   3       8   32  mn     run_error
//   4       2   32  =nm    25 ms
//   5       4   32  =nm    10 ms
//   6       8   16  =nm    wrong_answer
[[nodiscard]] std::vector<Trial> small_trials();

// Counts the trial in `study`, and makes it the best if it is.
void count_trial(store::Study& study, const Trial& trial);

// Stores the small study, finished. Gives its id.
store::StudyId store_small_study(store::Library& library, const std::string& title = "small");
// Stores a finished study of 20 knobs whose times are random, and one in 50 of whose trials failed.
store::StudyId store_long_study(store::Library& library, std::int64_t trials);

// Writes a Kernel Tuner cache of 210 configs: x (8 to 256), y (1 to 8), tile (1 to 5) and kind ("<b>a</b>",
// "=b c"). Those with x * y over 512 are missing, and those with x=8, y=8 failed. x matters most, then y, and
// no two times are equal. The best takes 1 ms, at x=64, y=2, tile=1 and the first kind; tile=2 comes next.
void write_cache_file(const std::filesystem::path& path);

} // namespace ridgeline::samples
