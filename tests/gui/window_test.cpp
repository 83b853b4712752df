// The whole window, clicked through as a user would, with real studies where it matters.
#include "core/base/files/file.h"
#include "core/base/process.h"
#include "core/device/measure/workers/device_lock.h"
#include "core/tuner/study/study.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QListView>
#include <QPushButton>
#include <QTableView>
#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

namespace ridgeline::widgets {
namespace {

using driver::eventually;
using store::State;
using testing::HasSubstr;

TEST_F(WindowTest, TunesTheFirstExampleFromAnEmptyLibraryAndSavesItOnClosing) {
  open();
  click("Tune: Matrix multiply");
  ASSERT_TRUE(has_trials(2));
  EXPECT_THAT(text("Study"), HasSubstr("matmul 512"));
  window.reset();
  EXPECT_EQ(library.study(1).state, State::stopped);
  EXPECT_GE(library.study(1).trials, 2);
}

TEST_F(WindowTest, EveryExampleOpensAsAValidForm) {
  open();
  for (const char* example : {"Matrix multiply", "Dense layer", "Convolution", "Your own expression"}) {
    click("Examples");
    click(QString("Edit first: ") + example);
    ASSERT_TRUE(eventually([&] { return window->settled(); }));
    EXPECT_TRUE(driver::find<QPushButton>(*window, "Start").isEnabled()) << example;
  }
  EXPECT_THAT(text("Expression"), HasSubstr("Q[h,i,d]"));
}

TEST_F(WindowTest, StartsPausesResumesStopsAndExports) {
  open();
  fill_in_small_matmul("1000000");
  click("Start");
  ASSERT_TRUE(has_trials(3));

  click("Pause");
  ASSERT_TRUE(reaches("paused"));
  const store::Study paused = library.study(1);
  EXPECT_EQ(paused.state, State::paused);
  click("Resume");
  ASSERT_TRUE(has_trials(paused.trials + 1));
  click("Stop");
  ASSERT_TRUE(reaches("stopped"));
  EXPECT_EQ(driver::find<QTableView>(*window, "Trials").model()->rowCount(), library.study(1).trials);

  click("Export");
  type("Name", "gemm");
  type("Save to", (path / "inside-a-file").c_str());
  click("Write the export");
  ASSERT_TRUE(eventually([&] { return !text("Problem").empty(); }));
  create_directory(folder.path() / "out");
  write_file(folder.path() / "out/gemm.h", "/* Mine. */");
  type("Save to", (folder.path() / "out").c_str());
  click("Write the export");
  ASSERT_TRUE(eventually([&] { return text("Problem").find("did not write") != std::string::npos; }));
  EXPECT_EQ(read_file(folder.path() / "out/gemm.h"), "/* Mine. */");
  click("Also replace files that Ridgeline did not write");
  click("Write the export");
  ASSERT_TRUE(eventually([&] { return !text("Files written").empty(); })) << text("Problem");
  EXPECT_TRUE(exists(folder.path() / "out/libgemm.so"));
  EXPECT_THAT(text("How to use it"), HasSubstr("gemm_run(kernel, A, B, C);"));
}

TEST_F(WindowTest, RunsQueuedStudiesOneAtATime) {
  open();
  fill_in_small_matmul("1000000");
  click("Add to queue");
  type("Trials", "2");
  click("Add to queue");
  type("Trials", "3");
  click("Start");
  EXPECT_EQ(text("Study state"), "queued");
  click_row("Studies", 1);
  click("Remove");

  ASSERT_TRUE(eventually([&] { return window->workspace().studies().front().trials > 0; }));
  EXPECT_EQ(library.studies().size(), 1U);
  click_row("Studies", 1);
  click("Stop");
  ASSERT_TRUE(eventually([&] { return !window->workspace().control().busy(); }));
  ASSERT_EQ(library.studies().size(), 2U);
  EXPECT_EQ(library.study(2).trials, 3);
}

TEST_F(WindowTest, AddsBudgetAndMeasuresAnEditedConfig) {
  study::tune(library, {.task = parse_task_text("matmul m=48 n=48 k=48"), .budget = {.trials = 2}});
  open();
  click("Add budget");
  type("More trials", "2");
  click("Add");
  ASSERT_TRUE(has_trials(4) && reaches("done"));

  click("Edit and measure");
  const QList<QComboBox*> knobs = QApplication::activeModalWidget()->findChildren<QComboBox*>();
  ASSERT_TRUE(eventually([&] { return std::ranges::any_of(knobs, &QComboBox::isEnabled); }));
  for (QComboBox* knob : knobs) {
    for (const Qt::Key key : {Qt::Key_Down, Qt::Key_Up}) {
      if (driver::look_for(*window, "Measure") == nullptr && knob->isEnabled()) {
        QTest::keyClick(knob, key);
      }
    }
  }
  Config edited;
  for (const QComboBox* knob : knobs) {
    edited.push_back(knob->currentIndex());
  }
  click("Measure");
  ASSERT_TRUE(eventually([&] { return text("Selected trial") == "Trial 5"; }));
  EXPECT_EQ(selection().picked()->config, edited);
}

TEST_F(WindowTest, NarrowsMeasuresAndAddsBudgetWhileAStudyRuns) {
  open();
  fill_in_small_matmul("1000000");
  click("Start");
  ASSERT_TRUE(has_trials(3));
  const auto narrowed = [&] { return terms_of(selection().study().knobs, library.study(1).narrowing); };
  const auto shows = [&](const char* chip) {
    return eventually([&] { return driver::look_for(*window, chip) != nullptr; });
  };
  const auto unroll =
      std::ranges::find(selection().study().knobs, "unroll", &Knob::name) - selection().study().knobs.begin();

  choose({"Study", "Pin a knob", "unroll", "2"});
  ASSERT_TRUE(shows("Free unroll=2"));
  type("Filter trials", "mr=1");
  click("Narrow the search to the filter");
  ASSERT_TRUE(shows("Free mr=1"));
  // Trials that were in flight may lie outside.
  const std::int64_t later = library.study(1).trials + 20;
  ASSERT_TRUE(has_trials(later));
  EXPECT_TRUE(admits(library.study(1).narrowing, selection().trial(later)->config));
  click("Free unroll=2");
  ASSERT_TRUE(eventually([&] { return driver::look_for(*window, "Free unroll=2") == nullptr; }));
  EXPECT_THAT(narrowed(), testing::ElementsAre("mr=1"));
  click("Undo narrowing");
  ASSERT_TRUE(shows("Free unroll=2"));

  // The search cannot come to this one by itself, since it lies outside the narrowing.
  Config config = selection().trial(later)->config;
  config[unroll] = 0;
  config = study::problem_of(selection().study()).space.repair(config).value();
  window->workspace().control().measure(config);
  ASSERT_TRUE(eventually([&] { return selection().picked()->config == config; }));

  click("Add budget");
  type("More trials", "7");
  click("Add");
  ASSERT_TRUE(eventually([&] { return selection().study().budget.trials == 1'000'007; }));
  EXPECT_EQ(selection().study().state, State::running);
}

TEST_F(WindowTest, ShowsAndSteersAStudyFromTheCommandLine) {
  open();
  Process tune({.command = {sibling_program("ridgeline"), "tune", "matmul", "m=48", "n=48", "k=48",
                            "--trials", "1000000", "--db", path}});
  ASSERT_TRUE(has_trials(3));
  click("Pause");
  ASSERT_TRUE(reaches("paused"));
  click("Stop");
  ASSERT_TRUE(reaches("stopped"));
  EXPECT_EQ(tune.wait(), 0);
}

TEST_F(WindowTest, ARefusedStudySaysWhyInPlace) {
  open();
  Workspace& workspace = window->workspace();
  Q_EMIT workspace.study_wanted(
      workspace.control().start({.task = parse_task_text("matmul m=8 n=8 k=8"), .strategy = "guess"}));
  ASSERT_TRUE(reaches("failed"));
  EXPECT_THAT(text("Problem"), HasSubstr("'guess'"));
  click("Remove");
  EXPECT_TRUE(workspace.studies().empty());
}

TEST_F(WindowTest, TheTableThePanelAndTheFilterShareOneSelection) {
  samples::store_small_study(library);
  open();
  EXPECT_EQ(text("Selected trial"), "Trial 5");
  type("Filter trials", "failed");
  EXPECT_EQ(text("Trials shown"), "2 of 6");
  click_row("Trials", 0);
  EXPECT_EQ(text("Trial status"), "run_error");
  EXPECT_EQ(text("Failure log"), "<b>it crashed</b>");
  click("Copy config");
  EXPECT_EQ(QApplication::clipboard()->text(), "mr=8,nr=32,order=mn");

  selection().pick(6);
  EXPECT_EQ(driver::find<QTableView>(*window, "Trials").currentIndex().row(), 1);
  type("Filter trials", "mrr=2");
  EXPECT_THAT(text("Trials shown"), HasSubstr("did you mean 'mr'"));
}

TEST_F(WindowTest, ReadsALongStudyWhole) {
  samples::store_long_study(library, 2'500);
  open();
  EXPECT_EQ(text("Trials shown"), "2,500");
  EXPECT_EQ(selection().trials().back().number, 2'500);
}

TEST_F(WindowTest, ClicksAndClosingDoNotWaitForATimedSpan) {
  samples::store_small_study(library, "first");
  samples::store_small_study(library, "second");
  measure::DeviceLock span("cpu");
  ASSERT_TRUE(eventually([&] { return span.try_lock(); }));
  open();
  click_row("Studies", 1);
  ASSERT_TRUE(has_trials(6));
  EXPECT_EQ(text("Study"), "first");
  window.reset();
}

TEST_F(WindowTest, OpensADroppedLibraryAndRefusesAnyOtherFile) {
  open();
  write_file(folder.path() / "notes.txt", "not a library");
  drop(folder.path() / "notes.txt");
  ASSERT_TRUE(eventually([&] { return !text("Problem").empty(); }));
  EXPECT_THAT(text("Problem"), HasSubstr("notes.txt"));

  store::Library other(folder.path() / "other.db");
  samples::store_small_study(other, "dropped");
  drop(other.path());
  ASSERT_TRUE(has_trials(6));
  EXPECT_EQ(text("Study"), "dropped");
  EXPECT_EQ(text("Problem"), "");
}

TEST_F(WindowTest, ShowsMarkupAsTextAndFitsASmallScreen) {
  samples::store_small_study(library, "<h1>" + std::string(400, 'W') + "</h1>");
  open();
  for (const char* view : {"start", "new", "compare", "live", "space"}) {
    window->show_view(view);
  }
  for (const QLabel* label : window->findChildren<QLabel*>()) {
    EXPECT_TRUE(label->text().isEmpty() || label->textFormat() == Qt::PlainText)
        << label->text().toStdString();
  }
  EXPECT_THAT(driver::find<QLabel>(*window, "Study").text().toStdString(), testing::StartsWith("<h1>"));
  EXPECT_LE(window->minimumSizeHint().width(), 1280);
  EXPECT_LE(window->minimumSizeHint().height(), 680);
}

TEST_F(WindowTest, RemembersTheThemeAndTheChartsOptions) {
  samples::store_small_study(library);
  open();
  window->theme().choose(Theme::dark);
  click("Log");
  window->close();
  apply_theme(Theme::light);
  open();
  EXPECT_EQ(colours().background.name(), "#14171c");
  EXPECT_TRUE(driver::find<QPushButton>(*window, "Log").isChecked());
  apply_theme(Theme::light);
}

} // namespace
} // namespace ridgeline::widgets
