// The Space view's layout, hit-testing and brushes, with no window.
#include "tests/widgets/support/driver.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/space/brush.h"
#include "widgets/space/bundles.h"
#include "widgets/space/cell_grid.h"
#include "widgets/space/fast_line.h"
#include "widgets/space/importance_chart.h"
#include "widgets/state/filter_words.h"
#include "widgets/study/steering.h"

namespace ridgeline::widgets {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;

class SpaceTest : public testing::Test {
protected:
  SpaceTest() {
    for (const Trial& trial : samples::small_trials()) {
      columns.add(trial);
    }
    scale = ResultScale::fit({"GFLOPS", "gflops", 2}, columns.time_s);
  }

  [[nodiscard]] std::vector<Segment> segments(const char* words) const {
    return bundle(columns, parse_filter(words, study).mask(columns), scale);
  }

  store::Study study = samples::small_study();
  analysis::Columns columns{study.knobs};
  ResultScale scale;
  AxesLayout layout{.plot = {0, 0, 300, 100}, .axes = 4};
};

TEST_F(SpaceTest, TrialsOnOneSegmentAreDrawnOnceAsTheFastest) {
  // Trials 4 and 5 both run from nr=32 to order==nm, and 1 and 2 from nr=16 to order=mn.
  std::vector<Segment> middle = segments("");
  std::erase_if(middle, [](const Segment& segment) { return segment.axis != 1 || segment.share < 0; });
  EXPECT_THAT(middle, ElementsAre(FieldsAre(1U, 0, 0, 1U, 0.5), FieldsAre(1U, 1, 1, 4U, 1)));
}

TEST_F(SpaceTest, FailuresStopShortOfTheResultAxis) {
  EXPECT_EQ(std::ranges::count(segments(""), 2U, &Segment::axis), 4);
}

TEST_F(SpaceTest, AClickFindsTheLineThatTheFilterPasses) {
  EXPECT_EQ(layout.trial_near(segments(""), {150, 2}), 4U);
  EXPECT_EQ(layout.trial_near(segments("mr=2"), {150, 2}), 3U);
  EXPECT_EQ(layout.trial_near(segments("nr=16"), {150, 2}), std::nullopt);
  EXPECT_EQ(layout.axis_near({205, 50}), 2U);
  EXPECT_EQ(layout.axis_near({230, 50}), std::nullopt);
}

TEST_F(SpaceTest, ABrushOnAKnobKeepsTheValuesUnderItOrTheNearest) {
  EXPECT_EQ(brush_knob({}, study.knobs, 0, {0.3, 1.2}), parse_filter("mr=4,8", study));
  EXPECT_EQ(brush_knob({}, study.knobs, 0, {0.1, 0.2}), parse_filter("mr=2", study));
  EXPECT_EQ(brush_knob(parse_filter("mr=2", study), study.knobs, 0, {}), Filter());
  EXPECT_THAT(knob_brushes(parse_filter("mr!=4", study), study.knobs, 0),
              ElementsAre(Stretch{0, 0}, Stretch{1, 1}));
}

TEST_F(SpaceTest, ABrushOnTheResultIsOpenAtTheTop) {
  const Filter filter = brush_result({}, scale, {0.45, 1.1});
  EXPECT_THAT(filter.mask(columns), ElementsAre(0, 1, 0, 0, 1, 0));
  EXPECT_EQ(filter_words(filter, study), "gflops>=90");
  EXPECT_THAT(result_brushes(filter, scale), ElementsAre(FieldsAre(DoubleNear(0.45, 1e-9), 1)));
}

TEST_F(SpaceTest, AFiltersWordsReadBackAsTheSameFilter) {
  study.knobs.push_back(
      {"odd name", {std::string("a,b"), std::string("say \"c\""), std::string("d"), std::string()}});
  study.knobs.push_back({"f", {0.5, 1.0, 1.5, 2.0, 2.5}});
  for (const char* words : {"mr=2,8", "order=\"=nm\"", R"("odd name"="a,b","say ""c""")", "f>=1 f<=2",
                            "f!=1.5", "failed", "nr=16 wrong_answer", "status!=invalid,run_error"}) {
    EXPECT_EQ(filter_words(parse_filter(words, study), study), words);
  }
  study.flops.reset();
  EXPECT_EQ(filter_words({.max_time_s = 0.00123412}, study), "time<=1.235ms");
}

TEST_F(SpaceTest, NarrowingTakesTheFiltersKnobsAndKeepsTheOthers) {
  study.narrowing = {{0, {0}}, {1, {1}}};
  EXPECT_EQ(narrowed_to(parse_filter("mr>2 gflops>50", study), study), (Narrowing{{0, {1, 2}}, {1, {1}}}));
}

TEST(ResultScale, PlacesTimesByTheirSpeedUnderRoundTicks) {
  const ResultScale scale = ResultScale::fit({}, std::array{0.001, 0.0, 0.1});
  EXPECT_EQ(scale.share_of(0.002), 0.5);
  EXPECT_THAT(scale.ticks(3), ElementsAre(Field(&Tick::text, "6 ms"), Field(&Tick::text, "2 ms"),
                                          Field(&Tick::text, "1.2 ms")));
  EXPECT_THAT(ResultScale::fit({"GFLOPS", "gflops", 2}, std::array{0.01}).ticks(2, 0.9),
              ElementsAre(FieldsAre(0.9, "180"), FieldsAre(0.95, "190"), FieldsAre(1, "200")));
}

TEST(CellGrid, CountsFromTheBottomLeft) {
  const CellGrid grid{.box = {10, 0, 90, 40}, .columns = 3, .rows = 2};
  EXPECT_EQ(grid.cell(5), QRectF(70, 0, 30, 20));
  EXPECT_EQ(grid.cell_at({45, 30}), 1U);
  EXPECT_EQ(grid.cell_at({5, 30}), std::nullopt);
}

TEST(ImportanceRows, AStrongPairTakesThePlaceOfTheLeastKnob) {
  const analysis::Importance found{.knobs = {{3, 0.5}, {0, 0, 0.3}, {1, 0, 0.3}, {2, 0.1}},
                                   .pairs = {{0, 1, 0.3}, {2, 3, 0.01}}};
  const std::vector<ImportanceRow> rows = importance_rows(found, 4);
  EXPECT_THAT(
      rows, ElementsAre(Field(&ImportanceRow::knob, 3U), testing::_, testing::_, FieldsAre(0U, 1U, 0, 0.3)));
}

TEST(FastLine, SharesItsInkBetweenPixelsAndStaysInsideTheImage) {
  QImage image(4, 4, QImage::Format_RGB32);
  image.fill(Qt::black);
  blend_line(image, {-50, 2, 50, 2}, 1, Qt::white);
  blend_line(image, {3.5, -50, 3.5, 50}, 1, Qt::red);
  EXPECT_EQ(image.pixel(0, 0), 0xff000000);
  EXPECT_EQ(image.pixel(0, 1), 0xff808080);
  EXPECT_EQ(image.pixel(0, 2), 0xff808080);
  EXPECT_EQ(image.pixel(3, 0), 0xffff0000);
}

} // namespace
} // namespace ridgeline::widgets
