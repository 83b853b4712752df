// The Kernel view of a generated kernel, and studies side by side, in the whole window.
#include "core/tuner/study/study.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/kernel/roofline_chart.h"
#include "widgets/side_by_side/side_model.h"
#include "widgets/state/view.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QListWidget>
#include <QPushButton>
#include <QTabBar>
#include <QTableView>
#include <QTextDocumentFragment>

namespace ridgeline::widgets {
namespace {

class KernelViewTest : public WindowTest {
protected:
  // Trial 1 has a tile of one register, and trial 2 of two.
  void open_two_tiles() {
    const std::string tile = "cols=n,rows=m,vector=cols,nv=1,unroll=1,mr=";
    study::tune(library,
                {.task = parse_task_text("matmul m=48 n=64 k=256"), .threads = 1, .config = tile + "1"});
    study::resume(library, 1, {}, {}, tile + "2");
    open({.view = "kernel"});
  }
  void show_code(const QString& title) {
    auto& tabs = driver::find<QTabBar>(*window, "Kinds of code");
    for (int tab = 0; tab < tabs.count(); ++tab) {
      if (tabs.tabText(tab) == title) {
        QTest::mouseClick(&tabs, Qt::LeftButton, {}, tabs.tabRect(tab).center());
      }
    }
  }
  RooflineChart& roofline() {
    return dynamic_cast<RooflineChart&>(driver::find<QWidget>(*window, "Roofline"));
  }
};

TEST_F(KernelViewTest, APointOfTheRooflineShowsItsTrialsCodeAndHowThatDiffers) {
  open_two_tiles();
  selection().pick(2);
  ASSERT_TRUE(settles());
  EXPECT_THAT(text("Kernel code"), testing::HasSubstr("acc[2][1]"));
  QTest::mouseClick(&roofline(), Qt::LeftButton, {}, roofline().place_of(1).value().toPoint());
  ASSERT_TRUE(settles());
  EXPECT_EQ(text("Selected trial"), "Trial 1");
  EXPECT_THAT(text("Kernel code"), testing::HasSubstr("acc[1][1]"));
  EXPECT_THAT(text("What limits it"), testing::ContainsRegex("limits? it: "));

  type("Diff with trial", "2");
  ASSERT_TRUE(settles());
  EXPECT_THAT(text("Kernel code"), testing::ContainsRegex("\n- *acc\\[2\\]\\[1\\]"));
  type("Diff with trial", "9");
  EXPECT_THAT(text("About the source"), testing::HasSubstr("from 1 to 2"));
  type("Diff with trial", "");
  show_code("Inner loop");
  EXPECT_THAT(text("About the source"), testing::HasSubstr("Accumulators: 1. Spills: none."));
  EXPECT_THAT(text("Kernel code"), testing::HasSubstr("loop control"));

  selection().set_filter(parse_filter("mr=2", selection().study()));
  EXPECT_THAT(roofline().csv(), testing::MatchesRegex("number,[^\n]*\n2,[^\n]*\n"));
}

TEST_F(KernelViewTest, TheAdviceIsMeasuredWithOneClick) {
  open_two_tiles();
  selection().pick(1);
  ASSERT_TRUE(settles());
  click("Try it");
  ASSERT_TRUE(driver::eventually([&] { return text("Selected trial") == "Trial 3"; }));
  ASSERT_TRUE(settles());
  EXPECT_TRUE(roofline().place_of(3));
}

TEST_F(KernelViewTest, TheAdviceHeedsATrialThatEndsWhileItIsShown) {
  open_two_tiles();
  selection().pick(1);
  ASSERT_TRUE(settles());
  const QString tip = driver::find<QPushButton>(*window, "Try it").toolTip();
  const std::string before = text("What limits it");
  // It fails, so the best trial stays as it is.
  const std::string words = QTextDocumentFragment::fromHtml(tip).toPlainText().section(' ', 1).toStdString();
  const Trial failed{
      .number = 3,
      .config = measure::make_problem(parse_task_text(selection().study().task), selection().study().target)
                    .space.parse(words, selection().picked()->config),
      .status = Status::run_error};
  selection().extend(selection().study(), {failed});
  ASSERT_TRUE(settles());
  EXPECT_NE(text("What limits it"), before);
}

TEST_F(KernelViewTest, AFasterTrialIsShownWithOneClick) {
  open_two_tiles();
  // No clock decides which is faster.
  Trial slow = selection().trials().front();
  slow.number = 3;
  slow.time_s = 1;
  slow.ci_s = 0;
  const Space space =
      measure::make_problem(parse_task_text(selection().study().task), selection().study().target).space;
  slow.config = space.parse("mr=3", slow.config);
  store::Study study = library.study(1);
  study.trials = study.ok = 3;
  library.append(study, slow);
  ASSERT_TRUE(driver::eventually([&] { return selection().trials().size() == 3; }));
  selection().pick(3);
  ASSERT_TRUE(settles());
  const std::string faster = selection().trial(1)->time_s < selection().trial(2)->time_s ? "1" : "2";
  EXPECT_THAT(text("What limits it"), testing::HasSubstr("trial " + faster + ", with mr=" + faster));
  click(QString::fromStdString("Show trial " + faster));
  EXPECT_EQ(text("Selected trial"), "Trial " + faster);
}

TEST_F(KernelViewTest, EachHotLoopCanBeChosen) {
  study::tune(library,
              {.task = parse_task_text("--expr 'S[r] += X[r,c] * X[r,c]; Y[r,c] = X[r,c] / S[r]' r=8 c=4096"),
               .threads = 1,
               .config = "unroll=1"});
  open({.view = "kernel"});
  ASSERT_TRUE(settles());
  show_code("Inner loop");
  auto& loops = driver::find<QComboBox>(*window, "Hot loop");
  ASSERT_EQ(loops.count(), 2);
  for (const int loop : {1, 0}) {
    loops.setCurrentIndex(loop);
    EXPECT_EQ(text("Kernel code").find("div") != std::string::npos, loops.currentText().contains("stage Y"));
  }
}

TEST_F(KernelViewTest, EachPassOfTheCompilerCanBeChosen) {
  study::tune(library,
              {.task = parse_task_text("matmul m=48 n=64 k=256"), .threads = 1, .config = "pack_n=copy"});
  open({.view = "kernel"});
  ASSERT_TRUE(settles());
  show_code("Passes");
  auto& passes = driver::find<QComboBox>(*window, "Pass");
  ASSERT_EQ(passes.count(), 7);
  passes.setCurrentIndex(0);
  EXPECT_THAT(text("Kernel code"), testing::Not(testing::HasSubstr("B_packed")));
  passes.setCurrentIndex(1);
  EXPECT_THAT(text("Kernel code"), testing::HasSubstr("B_packed"));
}

TEST_F(WindowTest, TickedStudiesStandSideBySideAndTheirTextStaysText) {
  for (const char* title : {"first", "=second", "<b>third</b>", "fourth"}) {
    samples::store_small_study(library, title);
  }
  open();
  click("Library");
  click("Side by side");
  auto& model = dynamic_cast<SideModel&>(*driver::find<QTableView>(*window, "Studies side by side").model());
  const QAbstractItemModelTester tester(&model, QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_THAT(model.csv(), testing::StartsWith("study,2,3,4\n"));

  click("Untick all");
  auto& list = driver::find<QListWidget>(*window, "Studies to compare");
  list.item(1)->setCheckState(Qt::Checked);
  list.item(2)->setCheckState(Qt::Checked);
  click("Copy as CSV");
  EXPECT_THAT(QGuiApplication::clipboard()->text().toStdString(),
              testing::AllOf(testing::StartsWith("study,3,2\ntask,<b>third</b>,'=second\n"),
                             testing::HasSubstr("\nGFLOPS,200,200\n"),
                             testing::HasSubstr("\norder,'=nm,'=nm\n")));
  EXPECT_THAT(model.index(0, 1).data(Qt::ToolTipRole).toString().toStdString(),
              testing::HasSubstr("&lt;b&gt;"));

  QTest::mouseClick(&driver::find<QWidget>(*window, "Best results"), Qt::LeftButton, {}, {200, 30});
  EXPECT_EQ(text("Study"), "=second");
}

} // namespace
} // namespace ridgeline::widgets
