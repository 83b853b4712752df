// Recorded spaces, the Space view, overlays and Compare, clicked through as a user would.
#include "core/base/units.h"
#include "core/device/measure/problem.h"
#include "core/library/importers/recording.h"
#include "core/tuner/study/recorded.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/live/live_chart.h"
#include "widgets/space/effect_chart.h"
#include "widgets/space/error_chart.h"
#include "widgets/space/heatmap_chart.h"
#include "widgets/space/histogram_chart.h"
#include "widgets/space/parallel_chart.h"
#include "widgets/state/view.h"

#include <QClipboard>
#include <QComboBox>
#include <QSettings>
#include <QTabBar>
#include <QTableView>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class ExploreTest : public WindowTest {
protected:
  ExploreTest() { samples::write_cache_file(file); }

  void open_file() {
    open();
    drop(file);
    ASSERT_TRUE(has_trials(210) && settles());
  }
  template <typename Kind = PaintedChart>
  Kind& chart(const QString& name) {
    return driver::find<Kind>(*window, name);
  }
  void drag(std::size_t axis, double from, double to) {
    auto& lines = chart<ParallelChart>("Parallel coordinates");
    QTest::mousePress(&lines, Qt::LeftButton, {}, lines.axes().point(axis, from).toPoint());
    const QPointF end = lines.axes().point(axis, to);
    QMouseEvent move(QEvent::MouseMove, end, lines.mapToGlobal(end), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(&lines, &move);
    QTest::mouseRelease(&lines, Qt::LeftButton, {}, end.toPoint());
    ASSERT_TRUE(settles());
  }
  std::string picked_config() { return to_string(selection().study().knobs, selection().picked()->config); }

  std::filesystem::path file = folder.path() / "sample.json";
};

TEST_F(ExploreTest, FromARecordedFileToOneConfigInEveryView) {
  open_file();
  EXPECT_EQ(text("Study state"), "recorded");
  EXPECT_THAT(QSettings().value("recent").toStringList(), ElementsAre(file.c_str()));
  EXPECT_THAT(chart("Knob importance").accessibleDescription().toStdString(),
              testing::MatchesRegex("x [0-9]+%, y [0-9]+%.*"));
  EXPECT_EQ(driver::find<QComboBox>(*window, "Knob across the heatmap").currentText(), "x");
  EXPECT_EQ(driver::find<QComboBox>(*window, "Knob up the heatmap").currentText(), "y");

  click("Keep the fastest 1%");
  EXPECT_EQ(text("Trials shown"), "2 of 210");
  EXPECT_EQ(text("Filter trials"), "time<=1.011ms");
  // Down to about 1.6 ms, which takes in x=64 with y up to 4.
  drag(4, 0.62, 1.05);
  EXPECT_EQ(text("Trials shown"), "30 of 210");

  auto& heatmap = chart<HeatmapChart>("Heatmap");
  const std::size_t cell = 2 * 6 + 3;
  QTest::mouseClick(&heatmap, Qt::LeftButton, {}, heatmap.grid().cell(cell).center().toPoint());
  EXPECT_EQ(picked_config(), "x=64,y=4,tile=1,kind=<b>a</b>");
  EXPECT_EQ(heatmap.picked_cell(), cell);
  const std::string number = std::to_string(selection().picked()->number);
  EXPECT_EQ(text("Selected trial"), "Trial " + number);
  EXPECT_EQ(driver::find<QTableView>(*window, "Trials").currentIndex().data().toString().toStdString(),
            number);

  choose({"View", "Live"});
  auto& live = chart<LiveChart>("Live chart");
  const QPointF place = live.place_of(selection().picked()->number - 1);
  EXPECT_LT(live.grab().toImage().pixelColor((place + QPointF(-0.5, -6.5)).toPoint()).lightness(), 150)
      << "no ring";
  EXPECT_EQ(std::ranges::count(live.csv(), '\n'), 31);
}

TEST_F(ExploreTest, AStudyOfFastAccuracyShowsEachTrialsError) {
  open();
  fill_in_small_matmul("6");
  driver::find<QComboBox>(*window, "Accuracy").setCurrentText("fast");
  click("Start");
  ASSERT_TRUE(reaches("done") && has_trials(6));
  EXPECT_EQ(selection().study().accuracy, "fast");
  choose({"View", "Space"});
  driver::find<QComboBox>(*window, "Chart in place of Histogram").setCurrentIndex(1);
  ASSERT_TRUE(settles());

  auto& errors = chart<ErrorChart>("Speed against error");
  EXPECT_EQ(std::ranges::count(errors.csv(), '\n'), 7);
  const Trial& slowest = *std::ranges::max_element(selection().trials(), {}, &Trial::time_s);
  QTest::mouseClick(&errors, Qt::LeftButton, {}, errors.place_of(slowest.number - 1).toPoint());
  EXPECT_NEAR(selection().picked()->time_s / slowest.time_s, 1, 0.05);
  EXPECT_THAT(text("Metrics"), HasSubstr(format_error(selection().picked()->relative_error().value())));
}

TEST_F(ExploreTest, TheKernelTabLeavesNoGapWhenARecordedStudyHidesIt) {
  open_file();
  auto& tabs = driver::find<QTabBar>(*window, "Views");
  // The tab is laid out, and then the study changes twice before the next frame.
  tabs.setTabVisible(2, true);
  ASSERT_EQ(tabs.tabText(2), "Kernel");
  ASSERT_GT(tabs.tabRect(2).width(), 0);
  Q_EMIT window->workspace().study_changed();
  Q_EMIT window->workspace().study_changed();
  int edge = 0;
  for (int tab = 0; tab < tabs.count(); ++tab) {
    EXPECT_EQ(tabs.isTabVisible(tab), tabs.tabText(tab) != "Kernel");
    if (tabs.isTabVisible(tab)) {
      EXPECT_EQ(tabs.tabRect(tab).left(), edge) << tabs.tabText(tab).toStdString();
      edge += tabs.tabRect(tab).width();
    }
  }
}

TEST_F(ExploreTest, BrushesAndTypedWordsAreOneFilter) {
  open_file();
  drag(0, 0.35, 0.85);
  EXPECT_EQ(text("Filter trials"), "x>=32 x<=128");
  drag(3, 1, 1);
  EXPECT_EQ(text("Filter trials"), "x>=32 x<=128 kind=\"=b c\"");
  drag(0, 0.5, 0.5);
  EXPECT_EQ(text("Trials shown"), "105 of 210");

  type("Filter trials", "x=8");
  ASSERT_TRUE(settles());
  EXPECT_THAT(chart("Knob importance").accessibleDescription().toStdString(), StartsWith("y "));
  using Kind = HeatmapChart::Kind;
  const auto& heatmap = chart<HeatmapChart>("Heatmap");
  EXPECT_THAT((std::array{heatmap.kind_of(0), heatmap.kind_of(1), heatmap.kind_of(18), heatmap.kind_of(23)}),
              ElementsAre(Kind::measured, Kind::filtered_out, Kind::failed, Kind::invalid));
  choose({"View", "Clear the filter"});
  EXPECT_EQ(text("Filter trials"), "");
}

TEST_F(ExploreTest, ALineAValueAndABarCanBeClicked) {
  open_file();
  auto& lines = chart<ParallelChart>("Parallel coordinates");
  QTest::mouseClick(&lines, Qt::LeftButton, {},
                    ((lines.axes().point(0, 0) + lines.axes().point(1, 0)) / 2).toPoint());
  EXPECT_EQ(picked_config(), "x=8,y=1,tile=1,kind=<b>a</b>");
  auto& effect = chart<EffectChart>("Knob effect");
  QTest::mouseClick(&effect, Qt::LeftButton, {}, effect.grid().cell(5).center().toPoint());
  EXPECT_EQ(picked_config(), "x=256,y=2,tile=1,kind=<b>a</b>");
  auto& bars = chart<HistogramChart>("Histogram");
  QTest::mouseClick(&bars, Qt::LeftButton, {}, bars.grid().cell(20).center().toPoint());
  EXPECT_EQ(text("Trials shown"), "10 of 210");
}

TEST_F(ExploreTest, EveryChartSavesAndCopies) {
  open_file();
  for (const auto& [name, row] : {std::pair("Parallel coordinates", ",64,2,1,'=b c\n"),
                                  {"Histogram", "\n0.001,"},
                                  {"Knob importance", "in_pairs\nx,,0."},
                                  {"Heatmap", "\n64,2,measured,10,0,0.001,"},
                                  {"Knob effect", "\n8,30,10,0.008,"}}) {
    chart(name).setFocus();
    choose({"File", "Copy chart data as CSV"});
    EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr(row));
    save_chart(chart(name), (folder.path() / "chart.png").c_str(), Picture::png);
    EXPECT_EQ(QImage((folder.path() / "chart.png").c_str()).size(), 2 * chart(name).picture_size());
    save_chart(chart(name), (folder.path() / "chart.svg").c_str(), Picture::svg);
    const std::string svg = read_file(folder.path() / "chart.svg");
    EXPECT_THAT(svg, testing::AllOf(HasSubstr("</text>"), testing::Not(HasSubstr("<image")),
                                    testing::Not(HasSubstr("<b>"))))
        << name;
  }
}

TEST_F(ExploreTest, AReplayTellsUnmeasuredCellsFromInvalidOnes) {
  open_file();
  click("Replay");
  type("Trials", "1");
  click("Start");
  ASSERT_TRUE(driver::eventually([&] { return selection().study().id == 2; }) && has_trials(1) && settles());
  const std::string cells = chart("Heatmap").csv();
  EXPECT_THAT(cells, testing::AllOf(HasSubstr("\n256,8,invalid,"), HasSubstr(",not measured,")));
}

TEST_F(ExploreTest, LiveOverlaysOtherStudiesWithLabels) {
  study::StudyPlan plan = study::replay_plan(importers::read_recording(file));
  plan.budget.trials = 20;
  for (const char* strategy : {"random", "grid", "auto"}) {
    plan.strategy = strategy;
    study::tune(library, plan);
  }
  open();
  const auto& live = chart<LiveChart>("Live chart");
  choose({"View", "Overlay in Live", "All of this task"});
  ASSERT_TRUE(driver::eventually([&] { return live.line_labels().size() == 3; }));
  const QString time = QString::fromStdString(format_time(library.study(3).best->time_s));
  EXPECT_THAT(live.line_labels(), testing::UnorderedElementsAre("#3 auto " + time, "#2 grid", "#1 random"));
  // The grid starts at x=8, y=1, which takes 10.4 ms.
  EXPECT_THAT(live.csv(), testing::ContainsRegex("\n2,1,[^,]*,0.0104\n"));
  choose({"View", "Overlay in Live", "None"});
  EXPECT_TRUE(driver::eventually([&] { return live.line_labels() == QStringList{"best " + time}; }));
}

TEST_F(ExploreTest, ComparesStrategiesAndCanBeCancelled) {
  open();
  click("Compare strategies");
  click("Compare");
  EXPECT_THAT(text("Problem"), HasSubstr("Add a recorded space"));
  drop(file);
  type("Seeds", "5000");
  click("Compare");
  click("Cancel");
  EXPECT_EQ(driver::look_for(*window, "Standings"), nullptr);

  type("Seeds", "2");
  type("Trials in a run", "210");
  Q_EMIT window->workspace().comparison_wanted({.strategies = {"random", "grid"}});
  ASSERT_TRUE(settles());
  EXPECT_EQ(driver::find<QTableView>(*window, "Standings").model()->rowCount(), 2);
  EXPECT_THAT(window->view()->chart()->csv(),
              testing::AllOf(HasSubstr("\ngrid,1,0.09615,"), HasSubstr("\nrandom,210,1.00000,")));
}

} // namespace
} // namespace ridgeline::widgets
