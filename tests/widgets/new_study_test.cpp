#include "widgets/new_study/new_study_view.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "tests/widgets/support/driver.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/new_study/options_form.h"
#include "widgets/state/workspace.h"

#include <QComboBox>
#include <QPlainTextEdit>
#include <QPushButton>

namespace ridgeline::widgets {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class NewStudyTest : public testing::Test {
protected:
  NewStudyTest() { view.show(); }

  std::string text(const QString& name) { return driver::text_of(view, name); }
  bool can_start() { return driver::find<QPushButton>(view, "Start").isEnabled(); }

  TemporaryFolder folder;
  Workspace workspace{folder.path() / "library.db"};
  NewStudyView view{workspace};
};

TEST_F(NewStudyTest, TheCommandLineFollowsTheForm) {
  driver::find<QComboBox>(view, "Which operator").setCurrentText("dense");
  driver::type(view, "dense m", "7");
  driver::click(view, "const W");
  driver::type(view, "Threads", "1");
  driver::type(view, "Trials", "50");
  driver::click(view, "Advanced timing");
  driver::type(view, "Samples in a trial", "3");
  EXPECT_THAT(text("Command line"),
              AllOf(testing::StartsWith("ridgeline tune dense m=7 "), HasSubstr("const=W"),
                    HasSubstr("--threads 1"), HasSubstr("--trials 50"), HasSubstr("--repeat 3"),
                    HasSubstr("--db " + workspace.library_path().string())));
  ASSERT_TRUE(driver::eventually([&] { return !view.busy(); }));
  EXPECT_THAT(text("Size of the space"), testing::MatchesRegex("[1-9].*"));
}

TEST_F(NewStudyTest, ZeroPointsCountOnlyForTheTypesThatHaveThem) {
  QComboBox& type = driver::find<QComboBox>(view, "dtype");
  type.setCurrentText("u8");
  driver::type(view, "matmul x_zero", "7");
  EXPECT_THAT(text("Command line"), HasSubstr("x_zero=7 dtype=u8"));
  type.setCurrentText("f16");
  EXPECT_THAT(text("Command line"), HasSubstr("k=512 dtype=f16"));
}

TEST_F(NewStudyTest, TakesAnEinsumAsAnExpression) {
  driver::click(view, "Index expression");
  driver::find<QPlainTextEdit>(view, "Expression").setPlainText("ik,kj->ji");
  EXPECT_THAT(text("Command line"), HasSubstr("C[j,i] += A[i,k] * B[k,j]"));
}

TEST_F(NewStudyTest, ABrokenExpressionIsPointedAtUntilItIsFixed) {
  driver::click(view, "Index expression");
  driver::type(view, "Extents", "i=8 j=8");
  EXPECT_THAT(text("Task error"), AllOf(HasSubstr("Column 15"), HasSubstr("'k'")));
  EXPECT_EQ(text("Place of the error"), "C[i,j] += A[i,k] * B[k,j]\n"
                                        "              ^");
  EXPECT_FALSE(can_start());
  driver::type(view, "Extents", "i=8 j=8 k=8");
  EXPECT_EQ(text("Task error"), "");
  EXPECT_TRUE(can_start());
}

TEST_F(NewStudyTest, BadNumbersAreNamed) {
  driver::type(view, "matmul m", "0");
  EXPECT_THAT(text("Task error"), testing::StartsWith("m"));
  driver::type(view, "matmul m", "8");
  driver::type(view, "Seconds", "-1");
  EXPECT_THAT(text("Search error"), HasSubstr("Seconds must be a number above 0"));
  driver::type(view, "Seconds", "");
  EXPECT_THAT(text("Search error"), HasSubstr("Give a budget"));
  EXPECT_FALSE(can_start());
}

TEST_F(NewStudyTest, RefusesTensorsLargerThanMemory) {
  driver::type(view, "matmul m", "2000000");
  driver::type(view, "matmul n", "2000000");
  ASSERT_TRUE(driver::eventually([&] { return !view.busy(); }));
  EXPECT_THAT(text("Problem"), HasSubstr("memory"));
  EXPECT_FALSE(can_start());
}

TEST_F(NewStudyTest, ADraftComesBackAsTheSameTask) {
  for (const char* task : {"conv2d ic=8 h=9 w=9 oc=4 kh=3 kw=3 pad=1 layout=nhwc dtype=f64 const=W",
                           "--expr 'Y[i] += M[i,j] * X[j]' i=5 j=6 dtype=f32 const=M"}) {
    Q_EMIT workspace.draft_wanted(parse_task_text(task));
    EXPECT_THAT(text("Command line"), HasSubstr(parse_task_text(task).text));
  }
}

TEST_F(NewStudyTest, TakesARecordedSpace) {
  const std::filesystem::path file = folder.path() / "sample.json";
  driver::click(view, "Recorded space");
  driver::type(view, "Recorded file", file.c_str());
  ASSERT_TRUE(driver::eventually([&] { return !view.busy(); }));
  EXPECT_THAT(text("File error"), HasSubstr("sample.json"));
  EXPECT_FALSE(can_start());

  samples::write_cache_file(file);
  view.take_files({file});
  driver::click(view, "Transfer");
  ASSERT_TRUE(driver::eventually([&] { return !view.busy(); }));
  EXPECT_EQ(text("Size of the space"), "210");
  EXPECT_THAT(text("Command line"),
              testing::StartsWith("ridgeline tune " + file.string() + " --no-transfer --trials 200 --db"));
}

TEST(OptionsForm, ComesFromTheStrategysEntryAndGivesOnlyWhatWasChanged) {
  using Kind = search::OptionSpec::Kind;
  const search::StrategyEntry entry{
      .name = "toy",
      .options = {{.name = "size", .fallback = "20", .help = "how many", .minimum = 2, .maximum = 99},
                  {.name = "loss",
                   .kind = Kind::choice,
                   .fallback = "rank",
                   .help = "what to fit",
                   .choices = {"plain", "rank"}}}};
  OptionsForm form(entry, [] {});
  form.show();
  EXPECT_THAT(form.read(), testing::IsEmpty());
  driver::type(form, "toy size", "40");
  driver::find<QComboBox>(form, "toy loss").setCurrentIndex(0);
  EXPECT_EQ(form.read(), (search::OptionValues{{"loss", "plain"}, {"size", "40"}}));
  driver::type(form, "toy size", "1");
  EXPECT_THAT([&] { return form.read(); }, testing::ThrowsMessage<InputError>(HasSubstr("from 2 to 99")));
}

} // namespace
} // namespace ridgeline::widgets
