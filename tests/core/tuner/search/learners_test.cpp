// The parts that strategies learn with: networks, Q-learning, trees and their features.
#include "core/tuner/search/models/boosting.h"
#include "core/tuner/search/models/feature_sets.h"
#include "core/tuner/search/models/q_learner.h"
#include "core/tuner/search/moves.h"

#include <gmock/gmock.h>

namespace ridgeline::search {
namespace {

using testing::ElementsAre;

TEST(Network, ItsGradientMatchesFiniteDifferences) {
  Random random(1);
  Network network({3, 5, 4, 2}, random);
  for (double& weight : network.weights) {
    weight += 0.2 * uniform(random);
  }
  const std::vector<double> first{0.3, -0.8, 0.5};
  const std::vector<double> second{-0.6, 0.1, 0.9};
  // The last lesson is far enough off to be on the straight part of the loss.
  const std::vector<Lesson> lessons{{first, 0, 0.4}, {second, 1, -0.1}, {first, 1, 9}};
  std::vector<double> gradient;
  std::vector<double> ignored;
  EXPECT_GT(network.loss(lessons, gradient), 0);
  // The first layer's 20 weights are reached, so the check is not of zeros alone.
  EXPECT_LT(std::count(gradient.begin(), gradient.begin() + 20, 0.0), 20);
  for (std::size_t i = 0; i < network.weights.size(); ++i) {
    Network moved = network;
    moved.weights[i] += 1e-6;
    const double above = moved.loss(lessons, ignored);
    moved.weights[i] -= 2e-6;
    EXPECT_NEAR(gradient[i], (above - moved.loss(lessons, ignored)) / 2e-6, 1e-6) << "weight " << i;
  }
}

// In the first state, action 0 pays a little at once. Action 1 pays nothing, but leads to a state that pays
// well.
TEST(QLearner, GivesUpASmallRewardForALaterOneOnlyIfTheDiscountAllows) {
  for (const auto& [discount, expected] : {std::pair("0.9", 1), std::pair("0", 0)}) {
    Random random(1);
    QLearner learner(1, 2, Options("q", q_options(), {{"discount", discount}, {"epsilon-end", "0"}}), random);
    for (int round = 0; round < 300; ++round) {
      learner.remember({{-1}, 0, 0.2, {-1}}, random);
      learner.remember({{-1}, 1, 0, {1}}, random);
      learner.remember({{1}, 0, 1, {-1}}, random);
      learner.remember({{1}, 1, 0, {-1}}, random);
    }
    EXPECT_EQ(learner.act(std::vector{-1.0}, random), expected);
    EXPECT_EQ(learner.act(std::vector{1.0}, random), 0);
  }
}

TEST(Boosting, EitherLossLearnsAnInteractionOnTheLabelsScale) {
  Examples examples;
  for (int a = 0; a < 10; ++a) {
    for (int b = 0; b < 10; ++b) {
      examples.rows.push_back({7, static_cast<float>(a), static_cast<float>(b)});
      examples.labels.push_back(a > 5 && b < 3 ? 1 : 0.25);
    }
  }
  for (const char* loss : {"regression", "rank"}) {
    const Forest forest = fit_forest(examples, {.loss = loss});
    EXPECT_NEAR(forest.predict(std::vector{0.0F, 8.0F, 1.0F}), 1, 0.1) << loss;
    EXPECT_NEAR(forest.predict(std::vector{0.0F, 1.0F, 8.0F}), 0.25, 0.1) << loss;
  }
}

TEST(KnobFeatures, AreKnownByNameInAnotherSpace) {
  const Knob x{"x", {3L, 16L}};
  const Knob y{"y", {2.5, 4.0}};
  const FeatureSet own =
      knob_features({x, {"on", {false, true}}, y, {"mode", {std::string("a"), std::string("b")}}});
  EXPECT_THAT(own.columns, ElementsAre("x", "x:pow2", "on", "y", "y:pow2", "mode=a", "mode=b", "x*y"));
  EXPECT_THAT(own.of({1, 1, 0, 1}), ElementsAre(16, 1, 1, 2.5, 0, 0, 1, 40));
  const FeatureSet other = knob_features({{"mode", {std::string("b")}}, y, x}, own.columns);
  EXPECT_THAT(other.columns, ElementsAre("x", "x:pow2", "y", "y:pow2", "mode=a", "mode=b", "x*y"));
  EXPECT_THAT(other.of({0, 1, 0}), ElementsAre(3, 0, 4, 1, 0, 1, 12));
}

} // namespace
} // namespace ridgeline::search
