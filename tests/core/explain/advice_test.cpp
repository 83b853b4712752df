#include "tests/core/explain/explaining.h"

namespace ridgeline::analysis {
namespace {

using testing::HasSubstr;
using testing::Not;

class Advising : public Explaining {
protected:
  void start_own(const std::string& knobs) {
    start(write_kernel("kernel fill\n" + knobs + "\noutput f32 y[64]", "void fill(float* y) { *y = 1; }"));
  }
  Advice advice_for(std::int64_t number) { return of_trial(number, false).advice; }
  bool is_tried(const Config& config) { return std::ranges::count(trials, config, &Trial::config) > 0; }

  const std::string tile = "cols=n,rows=m,vector=cols,lanes=8,nv=1,unroll=1,mr=";
};

TEST_F(Advising, AFasterNeighbourIsNamedWithItsTrial) {
  start_own("knob A = 1, 2, 4\nknob B = 1, 2");
  add("A=1,B=1", 4e-3);
  add("A=4,B=2", 1e-3);
  add("A=4,B=1", 3e-3);
  add("A=2,B=1", 2e-3);
  const Advice advice = advice_for(1);
  EXPECT_EQ(advice.clause, "trial 4, with A=2, is 2.00× as fast");
  EXPECT_EQ(advice.faster.value().number, 4);
  EXPECT_EQ(advice.config, std::nullopt);
}

TEST_F(Advising, AStepTowardsTheBestIsProposedUntilItHasLostOrFailed) {
  start_own("knob A = 1, 2\nknob B = 1, 2");
  add("A=1,B=1", 4e-3);
  add("A=2,B=2", 1e-3);
  EXPECT_THAT(advice_for(1).clause, testing::EndsWith("try A=2, as that trial has it"));
  add("A=2,B=1", 9e-3);
  EXPECT_THAT(advice_for(1).clause, testing::EndsWith("try B=2, as that trial has it"));
  add("A=1,B=2", 0);
  EXPECT_EQ(advice_for(1).clause, "trial 2, with A=2 and B=2, is 4.00× as fast");
  EXPECT_EQ(advice_for(2).clause, "every config has been tried");
}

TEST_F(Advising, TrialsWithinTheNoiseDoNotPointAtEachOther) {
  start_own("knob A = 1, 2, 4");
  add("A=1", 1.00e-3);
  add("A=2", 1.01e-3);
  EXPECT_EQ(advice_for(2).clause, "no trial is clearly faster");
}

TEST_F(Advising, TheWinnerOfTheFinalRaceIsNotSentToATrialThatItBeat) {
  start("matmul m=30 n=48 k=64");
  add(tile + "1", 20e-6);
  const Config proposed = advice_for(1).config.value();
  add(proposed, 26e-6);
  // The machine was slower during the race.
  study.best->raced = true;
  study.best->time_s = 30e-6;
  EXPECT_NE(advice_for(1).config, proposed);
  EXPECT_EQ(advice_for(1).faster.has_value(), false);
  EXPECT_EQ(advice_for(2).faster.value().number, 1);
  EXPECT_NEAR(advice_for(2).faster.value().speedup, 1.3, 1e-9);
}

TEST_F(Advising, AnAlgorithmThatLostAtItsBestIsNotProposedWithOtherTiles) {
  start("conv2d ic=64 oc=64 h=28 w=28 kh=3 kw=3 pad=1 const=W");
  add("algorithm=direct", 1e-3);
  ASSERT_THAT(advice_for(1).clause, HasSubstr("try algorithm=winograd"));
  add("algorithm=winograd2", 2e-3);
  add("algorithm=winograd4", 2e-3);
  EXPECT_THAT(advice_for(1).clause, Not(HasSubstr("winograd")));
}

TEST_F(Advising, WhateverTheTimesProposalsAreNewAndNamedTrialsAreFaster) {
  start("matmul m=30 n=48 k=64");
  add(tile + "1", 50e-6);
  Random random(1);
  int proposals = 0;
  for (int round = 0; round < 60; ++round) {
    const std::size_t own = random() % trials.size();
    const Advice advice = advice_for(trials[own].number);
    if (advice.faster) {
      const Trial& named = trials.at(advice.faster->number - 1);
      ASSERT_EQ(named.status, Status::ok);
      ASSERT_LT(named.time_s, trials[own].time_s);
    }
    if (advice.config) {
      ASSERT_FALSE(is_tried(*advice.config)) << advice.clause;
      ++proposals;
    }
    add(advice.config.value_or(problem->space.sample(random).value()),
        random() % 5 == 0 ? 0 : static_cast<double>(20 + random() % 60) * 1e-6);
  }
  EXPECT_GT(proposals, 5);
}

TEST_F(Advising, TheBestOfAUsersTrialsGetsANewValueOfTheKnobThatMatters) {
  start_own("knob A = 1, 2, 4, 8\nknob B = 1, 2, 3, 4, 5, 6");
  for (const int a : {1, 2, 4}) {
    for (const int b : {1, 2, 3, 4, 5}) {
      add("A=" + std::to_string(a) + ",B=" + std::to_string(b), 1e-3 / a);
    }
  }
  EXPECT_THAT(advice_for(study.best->trial).clause, testing::StartsWith("try A=8, an untried value"));
  add("A=8,B=5", 1e-3);
  EXPECT_EQ(advice_for(study.best->trial).config, std::nullopt);
}

} // namespace
} // namespace ridgeline::analysis
