#include "core/space/listed.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::vector<Knob> knobs{
    {"a", {1L, 2L, 4L, 8L}}, {"b", {std::string("x"), std::string("y,z")}}, {"c", {0.5, 2.0}}};

std::vector<Config> all_of(const Space& space) {
  std::vector<Config> configs;
  for (auto config = space.next(std::nullopt); config; config = space.next(config)) {
    configs.push_back(*config);
  }
  return configs;
}

TEST(Narrowing, ReadsListsRangesAndAll) {
  const Narrowing first = parse_narrowing(knobs, {"a=8, 1", "b=y,z", "c=2.0"});
  EXPECT_EQ(first, (Narrowing{{0, {0, 3}}, {1, {1}}, {2, {1}}}));
  EXPECT_EQ(parse_narrowing(knobs, terms_of(knobs, first)), first);
  EXPECT_THAT(terms_of(knobs, parse_narrowing(knobs, {"a=2..5", "b=all"}, first)),
              ElementsAre("a=2,4", "c=2"));
  EXPECT_EQ(parse_narrowing(knobs, {"all"}, first), Narrowing());
}

TEST(Narrowing, SaysWhatAKnobMayBe) {
  const auto error = [](const char* term) {
    return testing::input_error([&] { return parse_narrowing(knobs, {term}); });
  };
  EXPECT_THAT(error("a=5..7"), HasSubstr("a cannot be '5..7'; it is one of 1, 2, 4, 8"));
  EXPECT_THAT(error("d=1"), HasSubstr("unknown knob 'd'"));
  EXPECT_THAT(error("a"), HasSubstr("not of the form"));
}

TEST(ListedSpace, HoldsExactlyItsConfigsAndCanBeNarrowed) {
  const Space space = listed_space(knobs, {{3, 1, 0}, {0, 0, 1}, {3, 0, 0}, {0, 0, 0}, {3, 1, 0}});
  EXPECT_THAT(all_of(space), ElementsAre(Config{0, 0, 0}, Config{0, 0, 1}, Config{3, 0, 0}, Config{3, 1, 0}));
  EXPECT_EQ(space.size().count, 4);
  EXPECT_EQ(space.repair({2, 1, 1}), (Config{3, 1, 0}));
  const Space narrowed = space.narrowed({{2, {1}}});
  EXPECT_THAT(all_of(narrowed), ElementsAre(Config{0, 0, 1}));
  EXPECT_EQ(narrowed.size().count, 1);
  EXPECT_THAT(all_of(listed_space(knobs, {})), ElementsAre());
}

TEST(Space, AWalkGivesUpAmongEndlessDeadEnds) {
  const Space space(std::vector(30, knobs[0]), [](const Config& config, std::size_t knob) {
    return knob < 29 ? std::optional(config[knob]) : std::nullopt;
  });
  EXPECT_TRUE(space.walk(std::nullopt).gave_up);
  EXPECT_FALSE(space.size().exact);
}

} // namespace
} // namespace ridgeline
