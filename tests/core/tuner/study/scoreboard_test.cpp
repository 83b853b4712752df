#include "core/tuner/study/loop/scoreboard.h"

#include "core/base/files/file.h"

#include <gmock/gmock.h>

namespace ridgeline::study {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

class ScoreboardTest : public testing::Test {
protected:
  void SetUp() override { study.id = library.create(study); }

  void add(double time_s, Calibration calibration = {}, std::map<std::string, double> metrics = {}) {
    measure::Outcome outcome{{.number = study.trials + 1,
                              .config = {static_cast<unsigned>(study.trials % 4)},
                              .time_s = time_s,
                              .samples_s = {time_s},
                              .metrics = std::move(metrics)},
                             std::make_shared<Artefact>(),
                             std::move(calibration)};
    board.add(outcome);
  }
  void expect_stored(const std::vector<double>& times_s) {
    std::vector<double> found;
    std::ranges::transform(library.trials(study.id), std::back_inserter(found), &Trial::time_s);
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-3), times_s));
    const store::Best best = library.study(study.id).best.value();
    EXPECT_EQ(best.time_s, std::ranges::min(found));
    EXPECT_EQ(best.time_s, found.at(best.trial - 1));
  }
  static store::Best entrant(unsigned trial) { return {.trial = trial, .config = {trial - 1}}; }

  TemporaryFolder folder;
  store::Library library{folder.path() / "library.db"};
  store::Study study{.task = "matmul m=8 n=8 k=8",
                     .knobs = {{"x", {std::int64_t{0}, std::int64_t{1}, std::int64_t{2}, std::int64_t{3}}}},
                     .baseline = {.vendor = "oneDNN"}};
  Objective objective;
  Scoreboard board{library, study, objective};
};

TEST_F(ScoreboardTest, TheWholeStudyMovesWhenItsScaleIsKnownBetter) {
  add(8, {.vendor_time_s = 6});
  add(4, {.best_samples_s = {2, 2, 2}});
  add(12);
  expect_stored({4, 2, 6});
  EXPECT_EQ(library.study(study.id).baseline.vendor_time_s, 3);
  EXPECT_EQ(library.study(study.id).vendor_ratio_text(), "1.50×");
  const Trial first = library.trials(study.id).front();
  EXPECT_THAT(first.samples_s, testing::ElementsAre(8));
  EXPECT_EQ(board.unscaled(first).time_s, 8);
}

TEST_F(ScoreboardTest, ARacesWinnerIsTheTopRowAndItsEntrantsHaveItsRatios) {
  add(4);
  add(2);
  add(2.1);
  board.crown({entrant(2), entrant(3)}, {.results = {{{2}, 10}, {{1}, 12}},
                                         .calibration = {.settled_samples_s = {1, 1}, .vendor_time_s = 20}});
  expect_stored({2, 1.2, 1});
  EXPECT_EQ(library.study(study.id).best->trial, 3);
  EXPECT_THAT(library.trials(study.id).back().samples_s, testing::ElementsAre(2.1, 1, 1));
  EXPECT_EQ(library.study(study.id).vendor_ratio_text(), "2.00×");
}

TEST_F(ScoreboardTest, TheMachineIsBusyWhileMostTrialsAreDisturbed) {
  add(1, {}, {{disturbed_metric, 3}});
  EXPECT_TRUE(library.study(study.id).is_busy);
  add(2);
  add(3);
  EXPECT_FALSE(library.study(study.id).is_busy);
}

TEST_F(ScoreboardTest, APeakThatTheBestBeatsIsWithheldUntilItIsRaised) {
  study.flops = 8e9;
  study.fingerprint = "a user's kernel";
  add(2, {.peak_gflops = 5});
  EXPECT_EQ(study.baseline.peak_gflops, 5);
  add(1);
  EXPECT_FALSE(library.study(study.id).baseline.peak_gflops);
  add(3, {.peak_gflops = 10});
  EXPECT_EQ(library.study(study.id).baseline.peak_gflops, 10);
}

TEST(SpeedUp, SaysOnlyWhatItsIntervalSupports) {
  const auto text = [](double vendor_s, double share) {
    return store::Study{.baseline = {.vendor_time_s = vendor_s, .vendor_ci_s = share * vendor_s},
                        .best = store::Best{.time_s = 1}}
        .vendor_ratio_text();
  };
  EXPECT_EQ(text(1.5, 0.01), "1.50×");
  EXPECT_EQ(text(1.02, 0.05), "≈1×");
  EXPECT_EQ(text(4, std::log(2)), "≥2.00×");
  EXPECT_EQ(text(0.25, std::log(2)), "≤0.50×");
  EXPECT_EQ(text(1.5, std::log(2)), "");
}

} // namespace
} // namespace ridgeline::study
