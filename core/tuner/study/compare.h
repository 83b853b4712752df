// Runs strategies on recorded spaces over many seeds, with no library. A run with seed N makes the trials
// that `tune FILE --seed N --no-transfer` does.
#pragma once

#include "core/space/trial/recording.h"
#include "core/tuner/search/options.h"

#include <functional>
#include <memory>
#include <stop_token>

namespace ridgeline::study {

struct Contender {
  std::string strategy;
  search::OptionValues options;

  // "ga", "ga:population=40"
  [[nodiscard]] std::string label() const;
};

struct ComparePlan {
  std::vector<std::shared_ptr<const Recording>> spaces;
  std::vector<Contender> contenders;
  int seeds = 20;
  std::int64_t trials = 200;
  std::uint64_t first_seed = 1;
  int threads = 0; // 0 means all cores. The shares do not depend on it.
};

// The share of the optimum, which is the space's best time over the best time found, or 0 while no trial is
// ok. Element i is after trial i + 1. The band holds the middle half of the seeds.
struct ShareCurve {
  std::vector<double> mean;
  std::vector<double> low;
  std::vector<double> high;
};

struct Standing {
  Contender contender;
  ShareCurve overall;               // Of each seed's mean over the spaces.
  std::vector<ShareCurve> by_space; // In the plan's order.
  // CPU time to choose one config and learn from its trial: over all trials, and over the last quarter.
  double choose_s = 0;
  double late_choose_s = 0;
};

struct CompareHooks {
  // After each run, on a worker's thread, one call at a time.
  std::function<void(std::size_t done, std::size_t runs)> progress;
  std::stop_token stop;
};

// One for each contender, or none if it was stopped. Bad input throws InputError before any run.
[[nodiscard]] std::vector<Standing> compare(const ComparePlan& plan, const CompareHooks& hooks = {});

} // namespace ridgeline::study
