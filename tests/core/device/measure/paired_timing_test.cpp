#include "core/device/measure/workers/paired_timing.h"
#include "core/device/measure/workers/statistics.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace ridgeline::measure {
namespace {

struct Fought {
  PairedTiming paired_timing;
  int pairs = 0;
};

// Both sides drift together by up to 30%, and each sample has 2% of noise of its own.
Fought fight(double true_ratio, std::mt19937& random, int repeat = 0) {
  Fought result{PairedTiming(repeat)};
  std::normal_distribution noise(1.0, 0.02);
  for (; !result.paired_timing.is_over(); ++result.pairs) {
    const double drift = std::uniform_real_distribution(1e-3, 1.3e-3)(random);
    result.paired_timing.add(true_ratio * drift * noise(random), drift * noise(random), 2e-3);
  }
  return result;
}

int wins_in_a_thousand(double true_ratio) {
  std::mt19937 random(1);
  int wins = 0;
  for (int i = 0; i < 1000; ++i) {
    const PairedTiming paired_timing = fight(true_ratio, random).paired_timing;
    EXPECT_EQ(paired_timing.ratio() < 1, paired_timing.is_won());
    wins += paired_timing.is_won() ? 1 : 0;
  }
  return wins;
}

TEST(PairedTiming, FindsASmallGainThroughDriftAndRarelyCrownsATie) {
  EXPECT_GT(wins_in_a_thousand(0.96), 950);
  EXPECT_LT(wins_in_a_thousand(1.0), 150);
  EXPECT_LT(wins_in_a_thousand(1.03), 5);
}

TEST(PairedTiming, RepeatsAVerySlowPairOnlyForAConfigThatWonIt) {
  for (const double candidate_s : {0.299, 0.301}) {
    PairedTiming paired_timing(0);
    paired_timing.add(candidate_s, 0.3, 0.6);
    EXPECT_EQ(paired_timing.is_over(), candidate_s > 0.3);
    EXPECT_FALSE(paired_timing.is_won());
  }
}

TEST(PairedTiming, DropsASlowConfigAfterOnePairUnlessTheCountIsFixed) {
  std::mt19937 random(1);
  EXPECT_EQ(fight(1.5, random).pairs, 1);
  const Fought fixed = fight(1.5, random, 30);
  EXPECT_EQ(fixed.pairs, 30);
  EXPECT_NEAR(fixed.paired_timing.ratio(), 1.5, 0.04);
}

TEST(PairedTiming, IsNotWonByAControlThatWasInterruptedOnce) {
  PairedTiming paired_timing(0);
  paired_timing.add(1, 3, 1e-3);
  EXPECT_FALSE(paired_timing.is_won());
}

TEST(PairedTiming, AWinnerStaysAheadButClaimsNoMoreThanAnotherControlAllows) {
  PairedTiming paired_timing(10);
  for (int pair = 0; pair < 10; ++pair) {
    paired_timing.add(1, 2, 0.001);
  }
  EXPECT_NEAR(paired_timing.time_s(1), 0.5, 1e-9);
  EXPECT_EQ(paired_timing.time_s(1, 0.9), 0.9);
  EXPECT_NEAR(paired_timing.time_s(1, 3), 1, 1e-3);
  EXPECT_LT(paired_timing.time_s(1, 3), 1);
}

TEST(Statistics, TheIntervalHoldsTheTrueMedianAboutNineteenTimesInTwenty) {
  std::mt19937 random(1);
  int held = 0;
  for (int i = 0; i < 2000; ++i) {
    std::vector<double> samples(20);
    std::ranges::generate(samples, [&] { return std::normal_distribution(5.0, 1.0)(random); });
    held += std::abs(median(samples) - 5) <= median_interval(samples) ? 1 : 0;
  }
  EXPECT_NEAR(held, 1900, 70);
}

} // namespace
} // namespace ridgeline::measure
