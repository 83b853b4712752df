#include "tests/widgets/support/driver.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/compare/standing_model.h"
#include "widgets/state/selection.h"
#include "widgets/studies/study_model.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"
#include "widgets/trials/knob_model.h"
#include "widgets/trials/trial_model.h"

#include <QAbstractItemModelTester>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;

constexpr auto fatal = QAbstractItemModelTester::FailureReportingMode::Fatal;

std::vector<std::string> column_of(const QAbstractItemModel& model, int column, int role = Qt::DisplayRole) {
  std::vector<std::string> texts;
  for (int row = 0; row < model.rowCount(); ++row) {
    texts.push_back(model.index(row, column).data(role).toString().toStdString());
  }
  return texts;
}

class TrialModelTest : public testing::Test {
protected:
  TrialModelTest() { selection.replace(study); }

  void arrive(int first, int last) {
    for (int number = first; number <= last; ++number) {
      const Trial trial = samples::small_trials().at(number - 1);
      samples::count_trial(study, trial);
      selection.extend(study, {trial});
    }
  }

  store::Study study = samples::small_study();
  Selection selection;
  TrialModel model{selection};
  QAbstractItemModelTester tester{&model, fatal};
};

TEST_F(TrialModelTest, KeepsTheFastestFirstAsTrialsArrive) {
  arrive(1, 6);
  EXPECT_THAT(column_of(model, TrialModel::number_column), ElementsAre("5", "2", "4", "1", "3", "6"));
  EXPECT_THAT(column_of(model, TrialModel::gflops_column),
              ElementsAre("200", "100", "80.0", "50.0", "–", "–"));
  EXPECT_THAT(column_of(model, TrialModel::status_column),
              ElementsAre("best", "ok", "ok", "ok", "run_error", "wrong_answer"));
}

TEST_F(TrialModelTest, KeepsFailuresLastWhenTheSlowestAreFirst) {
  arrive(1, 6);
  model.sort(TrialModel::time_column, Qt::DescendingOrder);
  EXPECT_THAT(column_of(model, TrialModel::number_column), ElementsAre("1", "4", "2", "5", "3", "6"));
}

TEST_F(TrialModelTest, AppliesItsOrderAndFilterToLaterTrials) {
  arrive(1, 2);
  model.sort(TrialModel::first_knob_column, Qt::DescendingOrder);
  selection.set_filter(parse_filter("mr>2", study));
  arrive(3, 6);
  EXPECT_THAT(column_of(model, TrialModel::number_column), ElementsAre("3", "6", "2", "5"));
  EXPECT_EQ(model.row_of(*selection.trial(2)), 2);
  EXPECT_EQ(model.row_of(*selection.trial(4)), -1);
}

TEST_F(TrialModelTest, TakesOnAStudyWithFewerKnobs) {
  arrive(1, 6);
  model.sort(TrialModel::first_knob_column + 2, Qt::AscendingOrder);
  study.knobs.resize(1);
  selection.replace(study);
  selection.extend(study, {{.number = 1, .config = {2}, .time_s = 1}});
  EXPECT_EQ(model.columnCount(), 5);
  EXPECT_THAT(column_of(model, TrialModel::first_knob_column), ElementsAre("8"));
}

TEST_F(TrialModelTest, TheSelectionFollowsTheBestUntilATrialIsPicked) {
  arrive(1, 2);
  EXPECT_EQ(selection.picked()->number, 2);
  selection.pick(1);
  arrive(3, 6);
  EXPECT_EQ(selection.picked()->number, 1);
  selection.pick(0);
  EXPECT_EQ(selection.picked()->number, 5);
}

TEST(KnobModel, MarksWhatDiffersFromTheBest) {
  KnobModel model;
  const QAbstractItemModelTester tester(&model, fatal);
  model.show_config(samples::small_study().knobs, {0, 1, 1}, {1, 1, 1});
  EXPECT_THAT(column_of(model, 1), ElementsAre("2", "32", "=nm"));
  EXPECT_THAT(column_of(model, 2), ElementsAre("4", "32", "=nm"));
  EXPECT_EQ(model.index(0, 1).data(tone_role).toInt(), static_cast<int>(Tone::accent));
  EXPECT_EQ(model.index(1, 1).data(tone_role).toInt(), static_cast<int>(Tone::plain));
  model.show_config(samples::small_study().knobs, {1, 1, 1}, {});
  EXPECT_EQ(model.columnCount(), 2);
}

TEST(StudyModel, ListsTheNewestFirstAndSearchesEveryWord) {
  StudyModel model;
  const QAbstractItemModelTester tester(&model, fatal);
  const std::vector<store::Study> studies{
      {.id = 1,
       .title = "matmul 64",
       .flops = 2e9,
       .state = store::State::done,
       .best = store::Best{.time_s = 0.01}},
      {.id = 2, .title = "conv2d 64", .best = store::Best{.time_s = 0.01}},
      {.id = -1, .title = "matmul 512"}};
  model.show_studies(studies, "");
  EXPECT_THAT(column_of(model, 0, StudyModel::state_role), ElementsAre("queued", "running", "done"));
  EXPECT_THAT(column_of(model, 0, StudyModel::figure_role), ElementsAre("", "10.0 ms", "200 GFLOPS"));
  model.show_studies(studies, "64 MATMUL");
  EXPECT_THAT(column_of(model, 0), ElementsAre("matmul 64"));
  EXPECT_FALSE(model.index_of(2).isValid());
}

TEST_F(TrialModelTest, KeepingTheFastestCountsOnlyTheKnobValuesThatPass) {
  arrive(1, 6);
  selection.set_filter(parse_filter("nr=16", study));
  selection.keep_fastest(10);
  EXPECT_THAT(column_of(model, TrialModel::number_column), ElementsAre("2"));
  selection.keep_fastest(100);
  EXPECT_THAT(column_of(model, TrialModel::number_column), ElementsAre("2", "1", "6"));
}

TEST(StandingModel, PutsTheBestFirstAtRoundBudgets) {
  EXPECT_THAT(checkpoints(300), ElementsAre(20, 50, 100, 200, 300));
  EXPECT_THAT(checkpoints(1), ElementsAre(1));
  const auto flat = [](const char* name, double overall, double first_space) {
    return study::Standing{.contender = {name},
                           .overall = {std::vector(20, overall)},
                           .by_space = {{std::vector(20, first_space)}}};
  };
  Contest contest{.trials = 20, .standings = {flat("random", 0.5, 0.9), flat("auto", 0.75, 0.8)}};
  StandingModel model;
  const QAbstractItemModelTester tester(&model, fatal);
  model.show_contest(contest);
  EXPECT_THAT(column_of(model, 0), ElementsAre("auto", "random"));
  EXPECT_EQ(model.headerData(2, Qt::Horizontal, Qt::DisplayRole), "20 trials");
  contest.space = 0;
  model.show_contest(contest);
  EXPECT_THAT(column_of(model, 2), ElementsAre("0.900", "0.800"));
}

} // namespace
} // namespace ridgeline::widgets
