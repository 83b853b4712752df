// A running study's results, kept on one scale and stored as they come. A device gives times as ratios to its
// first kernel's. They are stored times one factor, which BestTime sets. When that estimate improves, the
// whole study moves together, in the library too, so whatever reads it finds one figure for each kernel.
#pragma once

#include "core/device/measure/device.h"
#include "core/library/store/library.h"
#include "core/tuner/study/loop/best_time.h"
#include "core/tuner/study/loop/leaders.h"
#include "core/tuner/study/objective.h"

namespace ridgeline::study {

class Scoreboard {
public:
  // All three must outlive it. It changes the study's counts, best and baseline.
  Scoreboard(store::Library& library, store::Study& study, const Objective& objective);

  [[nodiscard]] const Leaders& leaders() const { return leaders_; }
  // A stored trial as the device would give it, on a scale that never moves. That is the one for a strategy
  // to learn from.
  [[nodiscard]] Trial unscaled(Trial trial) const;

  // Takes in a trial that the library has already.
  void recall(const Trial& trial);
  // Scales, scores and stores the outcome's trial. Gives whether it is the new best.
  bool add(measure::Outcome& outcome);
  // Fails trials that have done so in a race, each with its log.
  void disqualify(const std::map<Config, std::string>& logs, Status status);
  // Makes the race's winner the best, and gives its entrants the ratios that it measured.
  void crown(const std::vector<store::Best>& entrants, const measure::Race& race);

private:
  void note(const Trial& trial);
  void revise(store::Study next, const std::function<void(Trial&)>& change,
              const Artefact* artefact = nullptr);
  // `place` first changes the trials of a race.
  void rescale(
      store::Study next, double factor, const std::function<void(Trial&)>& place = [](Trial&) {},
      const Artefact* artefact = nullptr);
  // A peak that the best kernel beats was measured in a slow spell, so the study has none until it is raised.
  void set_peak(store::Study& next, double best_s);
  [[nodiscard]] double correction() const;

  store::Library& library_;
  store::Study& study_;
  const Objective& objective_;
  Leaders leaders_;
  BestTime best_time_;
  double factor_ = 1; // From the device's times to the stored ones.
  double fastest_s_ = HUGE_VAL;
  double next_rescale_s_ = 0;
  double peak_gflops_ = 0;
  std::pair<Config, double> work_; // A best config, and its share of the plain formula's work.
  std::int64_t timed_ = 0;         // Ok trials.
  std::int64_t disturbed_ = 0;     // Those of them with a disturbed sample,
  double lately_disturbed_ = 0;    // and their moving share.
};

} // namespace ridgeline::study
