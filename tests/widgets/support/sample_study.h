// Made-up studies for the window's tests and benchmark.
#pragma once

#include "core/store/library.h"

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

} // namespace ridgeline::samples
