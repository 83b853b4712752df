#include "core/tuner/analysis/slices.h"

#include <gmock/gmock.h>

namespace ridgeline::analysis {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

std::vector<Knob> three_knobs() {
  return {{"a", {std::int64_t{1}, std::int64_t{2}}}, {"b", {false, true}}, {"c", {0.5, 1.0, 2.0}}};
}

Columns five_trials() {
  Columns columns(three_knobs());
  columns.add({.config = {0, 0, 0}, .time_s = 4});
  columns.add({.config = {0, 0, 1}, .time_s = 1});
  columns.add({.config = {0, 0, 2}, .time_s = 2});
  columns.add({.config = {0, 1, 0}, .status = Status::run_error});
  columns.add({.config = {1, 0, 0}, .time_s = 8});
  return columns;
}

TEST(Slices, GroupsTellMeasuredFailedMaskedAndEmptyApart) {
  const std::vector<Group> groups =
      group_by(five_trials(), {1, 1, 1, 1, 0}, std::array<std::size_t, 2>{0, 1});
  EXPECT_THAT(groups, ElementsAre(FieldsAre(3, 3, 0, 1U, 1, 1.5, 2, 3), FieldsAre(1, 0, 1, 3U, 0, 0, 0, 0),
                                  FieldsAre(1, 0, 0, std::nullopt, 0, 0, 0, 0),
                                  FieldsAre(0, 0, 0, std::nullopt, 0, 0, 0, 0)));
}

TEST(Slices, TheHistogramCountsOkTrialsAndThoseKept) {
  EXPECT_THAT(histogram(five_trials(), {1, 0, 1, 1, 1}, std::array{1.0, 3.0, 5.0}),
              ElementsAre(FieldsAre(2, 1), FieldsAre(2, 2)));
}

TEST(Slices, TheFastestShareHasAtLeastOneTrial) {
  EXPECT_EQ(time_of_fastest(five_trials(), Mask(5, 1), 0.01), 1);
  EXPECT_EQ(time_of_fastest(five_trials(), Mask(5, 1), 0.75), 4);
  EXPECT_EQ(time_of_fastest(five_trials(), {0, 0, 0, 1, 0}, 0.5), std::nullopt);
}

TEST(Slices, APairIsInvalidOnlyWhereTheWholeWalkShowsIt) {
  // With a=2, c must be 0.5.
  const Space space(three_knobs(), [](const Config& config, std::size_t knob) {
    return knob == 2 && config[0] == 1 && config[2] > 0 ? std::nullopt : std::optional(config[knob]);
  });
  EXPECT_THAT(invalid_pairs(space, 0, 2), ElementsAre(false, false, false, false, true, true));
  EXPECT_THAT(invalid_pairs(space, 2, 0), ElementsAre(false, false, false, true, false, true));
  EXPECT_THAT(invalid_pairs(space, 0, 2, 5), testing::Each(false));
}

} // namespace
} // namespace ridgeline::analysis
