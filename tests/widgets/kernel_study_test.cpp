#include "tests/widgets/support/driver.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/chart/trial_text.h"
#include "widgets/live/curve.h"
#include "widgets/source/notes.h"
#include "widgets/state/filter.h"
#include "widgets/state/filter_words.h"
#include "widgets/study/headline.h"

namespace ridgeline::widgets {
namespace {

TEST(Notes, EachCompilersFormGivesItsLine) {
  const std::string log = "/a (1)/k.c:12:3: error: expected ';'\n   12 | x\n"
                          "/a (1)/k.c(7): warning #177-D: unused\n"
                          "error: /a (1)/k.c:9:1: unknown type\n"
                          "/a (1)/k.c, line 2, column 8: unknown name 'y'\n"
                          "/other.h:5:1: error: elsewhere\n"
                          "/a (1)/k.c:12:3: error: expected ';'\n";
  EXPECT_THAT(notes_in(log, "/a (1)/k.c"),
              testing::ElementsAre(Note{12, "error: expected ';'"}, Note{7, "warning #177-D: unused", false},
                                   Note{9, "error: unknown type"}, Note{2, "unknown name 'y'"}));
}

TEST(Gauge, AStudyWithBytesAndNoFlopsIsShownInGibPerSecond) {
  store::Study study = samples::small_study();
  study.flops.reset();
  study.bytes = 1 << 30;
  const Trial trial{.number = 1, .config = {0, 0, 0}, .time_s = 0.05};
  samples::count_trial(study, trial);
  EXPECT_EQ(describe_trial(study, trial), "Trial 1 · 20.0 GiB/s · 50.0 ms");
  EXPECT_EQ(headline_figures(study, {}).front().caption, "best GiB/s");
  EXPECT_TRUE(parse_filter("gib_s>19", study).passes(trial));
  EXPECT_FALSE(parse_filter("gib_s>21", study).passes(trial));
}

TEST(Gauge, AnotherObjectiveRanksAndFiltersByItsOwnFigure) {
  store::Study study = samples::small_study();
  study.objective = "energy";
  const std::deque<Trial> trials{
      {.number = 1, .config = {0, 0, 0}, .time_s = 0.01, .metrics = {{"cost", 4}}},
      {.number = 2, .config = {1, 0, 0}, .time_s = 0.02, .metrics = {{"cost", 3}}}};
  Curve curve;
  curve.extend(study, trials);
  EXPECT_THAT(curve.records, testing::ElementsAre(0, 1));
  EXPECT_EQ(curve.points[1].y(), 3);
  EXPECT_EQ(headline_figures(study, {.best = &trials[1]}).front().value, "3.00");
  const Filter filter = parse_filter("result<=3.5", study);
  EXPECT_FALSE(filter.passes(trials[0]));
  EXPECT_TRUE(filter.passes(trials[1]));
  EXPECT_EQ(filter_words(filter, study), "result<=3.5");
}

TEST(Metrics, AreWrittenWithTheirUnitsAndWithoutThoseThatAreZero) {
  const Trial trial{.metrics = {{"registers", 64}, {"spill_bytes", 0}, {"occupancy", 0.5}, {"mine", 1.5}}};
  EXPECT_EQ(QString::fromStdString(describe_metrics(trial)).replace(QChar::Nbsp, ' '),
            "64 registers · 50% occupancy · mine 1.50");
}

} // namespace
} // namespace ridgeline::widgets
