// A strategy together with the part of the space that it may search. When the user narrows or widens that
// part, the strategy is made anew and hears every trial again, so no strategy needs to know of narrowing.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/library/store/records.h"
#include "core/tuner/search/strategies.h"

namespace ridgeline::study {

class Proposer {
public:
  // For the study's strategy, options, model, seed and narrowing. Throws InputError if those do not fit the
  // problem.
  Proposer(measure::Problem problem, const store::Study& study);

  [[nodiscard]] const Space& whole_space() const { return whole_.space; }
  [[nodiscard]] const Narrowing& narrowing() const { return narrowing_; }
  [[nodiscard]] bool learns() const { return entry_.learns; }
  // Forgets the trials.
  void narrow(Narrowing narrowing);

  [[nodiscard]] std::vector<Config> propose(std::size_t count);
  void observe(const Trial& trial);

private:
  const measure::Problem whole_;
  const search::StrategyEntry& entry_;
  const search::OptionValues options_;
  const std::uint64_t seed_;
  const bool modelled_;
  std::vector<Config> picks_; // A saved model's starts, which come first whatever the strategy.
  Narrowing narrowing_;
  bool barren_ = false; // No valid config was found within the narrowing.
  std::unique_ptr<const measure::Problem> narrowed_;
  std::unique_ptr<search::Strategy> strategy_;
};

} // namespace ridgeline::study
