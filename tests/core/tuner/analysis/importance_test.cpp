#include "core/tuner/analysis/importance.h"

#include "core/space/space.h"

#include <gmock/gmock.h>

#include <cmath>

namespace ridgeline::analysis {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

constexpr std::size_t knob_count = 12;

// Knob 7 matters most, then 2 and 9 but only together, then 4. No other does. Over the whole space their
// variances are 1.25, 0.49 and 0.16.
double log_time(const Config& config) {
  return 1.0 * config[7] + (config[2] / 2 == config[9] / 2 ? 0.7 : -0.7) + (config[4] % 2 == 0 ? 0.4 : -0.4);
}

struct Sample {
  explicit Sample(std::uint64_t seed) : random(seed) {
    std::vector<Knob> knobs;
    for (std::size_t knob = 0; knob < knob_count; ++knob) {
      knobs.push_back(
          {"k" + std::to_string(knob), {std::int64_t{1}, std::int64_t{2}, std::int64_t{4}, std::int64_t{8}}});
    }
    columns = Columns(knobs);
  }

  Config any_config() {
    Config config(knob_count);
    std::ranges::generate(config, [this] { return random() % 4; });
    return config;
  }
  void measure(const Config& config, double exact) {
    columns.add({.config = config, .time_s = std::exp(exact + std::normal_distribution(0.0, 0.05)(random))});
  }
  void measure_at_random(int trials) {
    for (int trial = 0; trial < trials; ++trial) {
      const Config config = any_config();
      measure(config, log_time(config));
    }
  }
  [[nodiscard]] Importance importance() const { return knob_importance(columns, Mask(columns.size(), 1)); }

  Random random;
  Columns columns;
};

bool has_known_order(const Importance& found) {
  const auto& knobs = found.knobs;
  return knobs[0].knob == 7 &&
         testing::Value(std::vector{knobs[1].knob, knobs[2].knob}, UnorderedElementsAre(2, 9)) &&
         knobs[3].knob == 4;
}

TEST(Importance, RecoversTheKnownSharesAndAPairThatMattersOnlyTogether) {
  Sample sample(1);
  sample.measure_at_random(5'000);
  const Importance found = sample.importance();
  ASSERT_TRUE(has_known_order(found));
  EXPECT_NEAR(found.knobs[0].alone, 1.25 / 1.9, 0.01);
  EXPECT_NEAR(found.knobs[1].alone, 0, 0.005);
  EXPECT_NEAR(found.knobs[1].together, 0.49 / 1.9, 0.01);
  EXPECT_NEAR(found.knobs[3].total(), 0.16 / 1.9, 0.01);
  EXPECT_NEAR(found.knobs[4].total(), 0, 0.005);
  EXPECT_THAT((std::vector{found.pairs.at(0).first, found.pairs.at(0).second}), ElementsAre(2, 9));
  EXPECT_LT(found.unexplained, 0.01);
}

TEST(Importance, MostlyRecoversTheOrderFromFiftyTrials) {
  int right = 0;
  for (int seed = 0; seed < 40; ++seed) {
    Sample sample(seed);
    sample.measure_at_random(50);
    const Importance found = sample.importance();
    EXPECT_EQ(found.knobs[0].knob, 7U) << seed;
    right += has_known_order(found) ? 1 : 0;
  }
  EXPECT_GE(right, 34);
}

TEST(Importance, IsNotMisledByASearchThatStaysNearTheBest) {
  for (int seed = 0; seed < 10; ++seed) {
    Sample sample(seed);
    // After 20 random trials, each one changes two knobs of the best so far.
    Config best = sample.any_config();
    for (int trial = 0; trial < 300; ++trial) {
      Config config = trial < 20 ? sample.any_config() : best;
      for (int change = 0; change < 2; ++change) {
        config[sample.random() % knob_count] = sample.random() % 4;
      }
      sample.measure(config, log_time(config));
      best = log_time(config) < log_time(best) ? config : best;
    }
    const Importance found = sample.importance();
    EXPECT_TRUE(has_known_order(found)) << seed;
    EXPECT_NEAR(found.knobs[0].total(), 1.25 / 1.9, 0.1) << seed;
  }
}

// As a convolution's search goes: one trial of each algorithm, and then only the fastest, the first. `rows`
// follows from the algorithm, and `mr` does nothing. Some trials are far slower for no knob's reason.
Columns settled_search(int seed, double outlier_share) {
  const auto names = [](std::string_view letters) {
    std::vector<Value> values;
    std::ranges::transform(letters, std::back_inserter(values), [](char c) { return std::string(1, c); });
    return values;
  };
  Columns columns({{"algorithm", names("abcdef")}, {"rows", names("xy")}, {"mr", names("pq")}});
  Random random(seed);
  std::uniform_real_distribution<double> uniform;
  for (std::uint32_t trial = 0; trial < 100; ++trial) {
    const std::uint32_t algorithm = trial < 6 ? trial : 0;
    const double outlier = algorithm == 0 && uniform(random) < outlier_share ? 1 + 2 * uniform(random) : 0;
    columns.add({.config = {algorithm, algorithm > 0 ? 1U : 0U, static_cast<std::uint32_t>(random() % 2)},
                 .time_s = (algorithm > 0 ? 2.5 : 1) * std::exp(outlier + 0.05 * uniform(random))});
  }
  return columns;
}

TEST(Importance, AValueThatTheSearchSettledOnStandsOutFromOutliers) {
  for (int seed = 0; seed < 10; ++seed) {
    const Importance found = knob_importance(settled_search(seed, 0.15), Mask(100, 1));
    EXPECT_EQ(found.knobs[0].knob, 0U) << seed;
    EXPECT_GT(found.knobs[0].total(), 0.1) << seed;
  }
}

TEST(Importance, AKnobThatFollowsAnEarlierOneIsTiedToIt) {
  const Columns columns = settled_search(1, 0);
  const Importance found = knob_importance(columns, Mask(100, 1));
  std::vector<std::string> words;
  for (const KnobShare& share : found.knobs) {
    words.push_back(columns.knobs[share.knob].name + " " + describe_share(share, columns.knobs));
  }
  EXPECT_THAT(words,
              ElementsAre(testing::MatchesRegex("algorithm (9.|100)%"), "rows tied to algorithm", "mr 0%"));
}

TEST(Importance, AValueThatWasTriedOnceInNoiseNeedsMoreTrials) {
  Sample sample(1);
  for (int trial = 0; trial < 400; ++trial) {
    Config config = sample.any_config();
    config[0] = trial == 0 ? 1 : 0;
    sample.measure(config, 0);
  }
  for (const KnobShare& share : sample.importance().knobs) {
    EXPECT_EQ(describe_share(share, sample.columns.knobs) == "too few trials", share.knob == 0) << share.knob;
  }
}

TEST(Importance, FindsLittleInPureNoise) {
  double unexplained = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Sample sample(seed);
    for (int trial = 0; trial < 50; ++trial) {
      sample.measure(sample.any_config(), 0);
    }
    unexplained += sample.importance().unexplained / 20;
  }
  EXPECT_GT(unexplained, 0.95);
}

TEST(Importance, GivesNoSharesForEqualTimesAndNoKnobsForFailures) {
  Sample equal(1);
  Sample failed(1);
  for (int trial = 0; trial < 30; ++trial) {
    equal.columns.add({.config = equal.any_config(), .time_s = 0.003});
    failed.columns.add({.config = failed.any_config(), .status = Status::run_error});
  }
  EXPECT_EQ(equal.importance().knobs.at(0).total(), 0);
  EXPECT_EQ(equal.importance().unexplained, 1);
  EXPECT_TRUE(failed.importance().knobs.empty());
}

TEST(Importance, LeavesOutAKnobThatTheMaskPins) {
  Sample sample(1);
  sample.measure_at_random(1'000);
  Mask mask;
  for (const std::uint32_t position : sample.columns.positions[7]) {
    mask.push_back(position == 0 ? 1 : 0);
  }
  const Importance found = knob_importance(sample.columns, mask);
  EXPECT_EQ(found.knobs.size(), knob_count - 1);
  EXPECT_NEAR(found.pairs.at(0).share, 0.49 / 0.65, 0.02);
}

} // namespace
} // namespace ridgeline::analysis
