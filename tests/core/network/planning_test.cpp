#include "core/network/run/arena.h"
#include "core/network/tune/expected_gain.h"
#include "core/network/tune/layout_assignment.h"

#include <gmock/gmock.h>

#include <random>

namespace ridgeline::network {
namespace {

// Each layer adds two of the `reach` values before it, and can do so in any layout.
Net random_net(std::mt19937& random, int layers, int reach) {
  graph::Graph graph{.values = {{.name = "x", .shape = {1, 32, 3, 3}}}, .inputs = {0}, .outputs = {layers}};
  for (int layer = 1; layer <= layers; ++layer) {
    graph.values.push_back(graph.values.front());
    const int other = layer - 1 - static_cast<int>(random() % std::min(layer, reach));
    graph.nodes.push_back({"add", "Add", graph::Map{"$0 + $1"}, {layer - 1, other}, layer});
  }
  return std::move(lower({.fuses = false}, {graph}, {.isa = "avx2"}).nets.front());
}

TEST(LayoutAssignment, IsTheCheapestOfAllOnChainsAndOnBranches) {
  constexpr int layers = 6;
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const Net net = random_net(random, layers, 1 + static_cast<int>(seed % 4));
    std::map<const Option*, double> prices;
    const auto price = [&](const PlanStep& plan_step) {
      return prices.try_emplace(plan_step.option, random() % (plan_step.is_transform ? 40 : 100))
          .first->second;
    };
    const auto total = [&](const LayoutAssignment& layout_assignment) {
      double sum = 0;
      for (const PlanStep& plan_step : plan_steps_of(net, layout_assignment)) {
        sum += price(plan_step);
      }
      return sum;
    };
    double minimum = HUGE_VAL;
    for (std::size_t number = 0; number < 729; ++number) {
      LayoutAssignment layout_assignment;
      for (std::size_t rest = number; layout_assignment.size() < layers; rest /= 3) {
        layout_assignment.push_back(rest % 3);
      }
      minimum = std::min(minimum, total(layout_assignment));
    }
    EXPECT_EQ(total(cheapest_layout_assignment(net, price)), minimum) << "seed " << seed;
  }
}

TEST(LayoutAssignment, ChangesAValuesLayoutOnceForAllItsReaders) {
  std::mt19937 random(1);
  const Net net = random_net(random, 8, 8);
  std::vector<std::string> transforms;
  for (const PlanStep& plan_step : plan_steps_of(net, uniform_layout_assignment(net, Layout::blocked))) {
    if (plan_step.is_transform) {
      transforms.push_back(plan_step.option->title);
    }
  }
  EXPECT_THAT(transforms, testing::ElementsAre("nchw to nchw8c 1×32×3×3 f32", "nchw8c to nchw 1×32×3×3 f32"));
}

TEST(Arena, NeverOverlapsTensorsThatLiveTogether) {
  std::mt19937 random(1);
  std::vector<Span> spans;
  for (std::size_t step = 0; step < 200; ++step) {
    spans.push_back({static_cast<std::int64_t>(1 + random() % 5000), step, step + random() % 9});
  }
  const Arena arena = plan_arena(spans, 64);
  for (std::size_t i = 0; i < spans.size(); ++i) {
    EXPECT_EQ(arena.offsets[i] % 64, 0);
    EXPECT_LE(arena.offsets[i] + spans[i].bytes, arena.bytes);
    for (std::size_t j = 0; j < i; ++j) {
      EXPECT_TRUE(spans[j].last < spans[i].first || arena.offsets[i] + spans[i].bytes <= arena.offsets[j] ||
                  arena.offsets[j] + spans[j].bytes <= arena.offsets[i])
          << i << " and " << j;
    }
  }
}

TEST(Arena, HoldsAChainInTheRoomOfTwoTensors) {
  EXPECT_EQ(plan_arena({{640, 0, 1}, {640, 1, 2}, {640, 2, 3}, {128, 3, 4}}, 64).bytes, 1280);
}

TEST(ExpectedGain, FavoursHeavyTasksThatHaveHadLittleAndAreFarFromThePeak) {
  const ExpectedGain usual{.spent_s = 3};
  EXPECT_GT(usual.gain(2e-3), usual.gain(1e-3));
  EXPECT_GT(usual.gain(1e-3), ExpectedGain{.spent_s = 9}.gain(1e-3));
  EXPECT_GT(usual.gain(1e-3), (ExpectedGain{.spent_s = 3, .idle_share = 0.9}.gain(1e-3)));
  EXPECT_GT(usual.gain(1e-3), (ExpectedGain{.spent_s = 3, .peak_share = 0.95}.gain(1e-3)));
  EXPECT_EQ(ExpectedGain{.is_closed = true}.gain(1), 0);
}

} // namespace
} // namespace ridgeline::network
