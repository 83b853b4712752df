// Runs a task under random configs, for a random instruction set and count of threads, against the f64
// reference on ordinary and hard inputs.
#pragma once

#include "core/space/space.h"
#include "core/space/trial/target.h"

namespace ridgeline::testing {

// RIDGELINE_TEST_SEEDS=N runs more.
[[nodiscard]] int seed_count();

struct ConfigChoice {
  std::vector<std::string> fixed; // Such as "algorithm=dots"; every config has them.
  Accuracy accuracy = Accuracy::standard;
  std::int64_t min_strassen_side = 512;
  std::string isa; // If empty, a random one.
};

// A task with ranges runs at its smallest sizes, at its largest and at two random ones.
void expect_right_answers(const std::string& text, Random& random, const ConfigChoice& choice = {});

} // namespace ridgeline::testing
