#include "core/compiler/ir/index.h"

#include <gmock/gmock.h>

#include <random>

namespace ridgeline::ir {
namespace {

TEST(IndexAlgebra, FoldsWhatTheRangesDecide) {
  const Index block = variable("b", {0, 9});
  const Index lane = variable("l", {0, 7});
  EXPECT_EQ(to_string((block * 8 + lane) / 8), "b");
  EXPECT_EQ(to_string((block * 8 + lane) % 8), "l");
  EXPECT_EQ(less(block * 8 + lane, 80).known(), 1);
  EXPECT_EQ(less(block * 8 + lane, 79).known(), std::nullopt);
}

// The same operations on numbers and on variables that stand for them.
TEST(IndexAlgebra, BoundsHoldEveryValue) {
  std::mt19937 random(1);
  const auto draw = [&](std::int64_t count) { return static_cast<std::int64_t>(random() % count); };
  for (int round = 0; round < 2000; ++round) {
    std::int64_t value = draw(20);
    Index index = variable("x", {value - draw(value + 1), value + draw(20)});
    for (int step = 0; step < 6; ++step) {
      const std::int64_t number = 1 + draw(9);
      const Index other =
          draw(2) == 0 ? Index(number) : variable("y", {number - draw(number), number + draw(3)});
      const std::array indices{index + other, index * other,     index / other,
                               index % other, min(index, other), max(index, other)};
      const std::array values{value + number, value * number,          value / number,
                              value % number, std::min(value, number), std::max(value, number)};
      const auto choice = static_cast<std::size_t>(draw(6));
      index = indices.at(choice);
      value = values.at(choice);
      ASSERT_TRUE(index.low() <= value && value <= index.high()) << to_string(index) << " is " << value;
    }
  }
}

TEST(Extents, APieceTakesTheFullLengthAndEachRemainder) {
  const Index turn = variable("i", {0, 3});
  EXPECT_THAT(Extent(197).piece(turn, 64).cases, ::testing::ElementsAre(5, 64));
  EXPECT_TRUE(Extent(192).piece(turn, 64).is_fixed());
  EXPECT_THAT(Extent(variable("m", {30, 33}), {30, 33}, true).remainders(16),
              ::testing::ElementsAre(0, 1, 14, 15));
}

} // namespace
} // namespace ridgeline::ir
