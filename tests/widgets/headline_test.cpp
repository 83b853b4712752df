#include "widgets/study/headline.h"

#include "tests/widgets/support/sample_study.h"
#include "widgets/state/study_facts.h"

#include <gmock/gmock.h>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;

store::Study counted_study() {
  store::Study study = samples::small_study();
  for (const Trial& trial : samples::small_trials()) {
    samples::count_trial(study, trial);
  }
  return study;
}

std::vector<std::string> spoken(const store::Study& study, const Context& context = {}) {
  std::vector<std::string> lines;
  for (const Figure& figure : headline_figures(study, context)) {
    lines.push_back(figure.value + " " + figure.caption);
  }
  return lines;
}

TEST(Headline, ComparesTheBestWithThePeakAndTheVendor) {
  store::Study study = counted_study();
  study.budget.time_s = 25;
  const std::vector<Trial> trials = samples::small_trials();
  EXPECT_THAT(
      spoken(study, {.best = &trials[4], .start = trials.data(), .roof = analysis::roof_of(study, {})}),
      ElementsAre("200 best GFLOPS ±2.0%", "80% of peak", "1.25× the speed of oneDNN",
                  "4.00× gained by tuning", "6 trials, 2 failed", "0:22 left"));
}

TEST(Headline, SetsAMemoryBoundKernelAgainstBandwidth) {
  store::Study study = counted_study();
  study.bytes = 9e7;
  const analysis::Ceilings ceilings{.levels = {{.level = "memory", .bytes_per_s = 1e10}}};
  EXPECT_THAT(spoken(study, {.roof = analysis::roof_of(study, ceilings)}),
              testing::Contains("90% of memory bandwidth"));
}

TEST(Headline, AfterARaceUsesBothOfItsTimes) {
  store::Study study = counted_study();
  study.state = store::State::done;
  study.best = {.trial = 5, .time_s = 0.016, .raced = true, .vendor_time_s = 0.024};
  EXPECT_THAT(spoken(study), IsSupersetOf({"125 best GFLOPS", "1.50× the speed of oneDNN", "0:03 spent"}));
}

TEST(Headline, CountsDownToTheNearerBudget) {
  store::Study study = counted_study();
  study.budget = {.trials = 16, .time_s = 60};
  EXPECT_EQ(spoken(study).back(), "0:05 left");
}

TEST(Headline, GivesATimeWhereTheWorkIsUnknown) {
  store::Study study = counted_study();
  study.flops.reset();
  study.baseline = {};
  EXPECT_THAT(spoken(study), ElementsAre("10.0 ms best time ±2.0%", "– gained by tuning",
                                         "6 trials, 2 failed", "0:03 spent"));
}

TEST(SpaceSize, RoundsOnlyEstimatesAndHugeCounts) {
  EXPECT_EQ(describe_size({4362, true}), "4,362");
  EXPECT_EQ(describe_size({43'621, false}), "about 43,600");
  EXPECT_EQ(describe_size({3.14e9, false}), "about 3.14 billion");
}

} // namespace
} // namespace ridgeline::widgets
