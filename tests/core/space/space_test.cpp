#include "core/space/space.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

#include <set>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Knob numbers(const std::string& name, const std::vector<std::int64_t>& values) {
  return {name, {values.begin(), values.end()}};
}

// mr * nr <= 16, and `unroll` matters only when mr is 2.
Space tiles() {
  return Space({numbers("mr", {2, 4, 8, 16}), numbers("nr", {2, 4, 8}), numbers("unroll", {1, 2})},
               [](const Config& config, std::size_t knob) -> std::optional<std::uint32_t> {
                 if (knob == 1 && (2U << config[0]) * (2U << config[1]) > 16) {
                   return std::nullopt;
                 }
                 return knob == 2 && config[0] != 0 ? 0 : config[knob];
               });
}

std::vector<std::string> names(const Space& space, const std::vector<Config>& configs) {
  std::vector<std::string> result;
  result.reserve(configs.size());
  for (const Config& config : configs) {
    result.push_back(to_string(space.knobs(), config));
  }
  return result;
}

TEST(Space, WalksEachValidConfigOnceInOrder) {
  const Space space = tiles();
  std::vector<Config> all;
  for (auto at = space.next(std::nullopt); at; at = space.next(at)) {
    all.push_back(*at);
  }
  EXPECT_THAT(names(space, all),
              ElementsAre("mr=2,nr=2,unroll=1", "mr=2,nr=2,unroll=2", "mr=2,nr=4,unroll=1",
                          "mr=2,nr=4,unroll=2", "mr=2,nr=8,unroll=1", "mr=2,nr=8,unroll=2",
                          "mr=4,nr=2,unroll=1", "mr=4,nr=4,unroll=1", "mr=8,nr=2,unroll=1"));
  EXPECT_EQ(space.size().count, 9);
  EXPECT_TRUE(space.size().exact);

  Random random(1);
  std::set<Config> sampled;
  for (int i = 0; i < 500; ++i) {
    sampled.insert(space.sample(random).value());
  }
  EXPECT_EQ(sampled, std::set(all.begin(), all.end()));
}

TEST(Space, NeighboursChangeOneKnobAndRepairTheRest) {
  const Space space = tiles();
  EXPECT_THAT(names(space, space.neighbours({0, 2, 1})),
              ElementsAre("mr=4,nr=4,unroll=1", "mr=8,nr=2,unroll=1", "mr=2,nr=2,unroll=2",
                          "mr=2,nr=4,unroll=2", "mr=2,nr=8,unroll=1"));
}

TEST(Space, EstimatesTheSizeOfOneTooLargeToCount) {
  // Twelve digits, of which the second is at most the first: 55 pairs, times 10^10.
  const Space space(std::vector(12, numbers("d", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})),
                    [](const Config& config, std::size_t knob) {
                      return knob == 1 && config[1] > config[0] ? std::nullopt : std::optional(config[knob]);
                    });
  EXPECT_FALSE(space.size().exact);
  EXPECT_NEAR(space.size().count, 55e10, 3e10);
}

TEST(Space, ParsingFitsTheDefaultsToWhatWasGiven) {
  const Space space = tiles();
  EXPECT_EQ(to_string(space.knobs(), space.parse(" mr = 4 ,unroll=2", {0, 2, 0})), "mr=4,nr=4,unroll=1");
}

TEST(Space, ParsingNamesWhatIsWrong) {
  const auto error = [](const char* text) {
    return testing::input_error([&] { return tiles().parse(text, {0, 0, 0}); });
  };
  EXPECT_THAT(error("unrol=2"), HasSubstr("did you mean 'unroll'?"));
  EXPECT_EQ(error("mr=3"), "config: mr cannot be '3'; it is one of 2, 4, 8, 16");
  EXPECT_EQ(error("mr=4,nr=8"), "config: nr=8 does not fit with mr=4; values that do: 2, 4");
  EXPECT_EQ(error("mr"), "config: 'mr' is not of the form knob=value");
  EXPECT_EQ(error("mr=2,mr=4"), "config: mr is given twice");
}

} // namespace
} // namespace ridgeline
