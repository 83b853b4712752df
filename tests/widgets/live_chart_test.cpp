#include "widgets/live/live_chart.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "tests/widgets/support/driver.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/state/selection.h"
#include "widgets/theme/colours.h"

#include <QGraphicsLineItem>
#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LiveChartTest : public testing::Test {
protected:
  LiveChartTest() {
    chart.resize(800, 400);
    chart.show();
    selection.replace(study);
    for (const Trial& trial : samples::small_trials()) {
      samples::count_trial(study, trial);
    }
    selection.extend(study, samples::small_trials());
    QCoreApplication::processEvents();
  }

  void click_trial(int number) {
    QTest::mouseClick(chart.viewport(), Qt::LeftButton, {},
                      chart.place_of(number - 1).toPoint() + QPoint(2, -2));
  }

  store::Study study = samples::small_study();
  Selection selection;
  LiveChart chart{selection};
};

TEST_F(LiveChartTest, TheBestLineStepsOnlyAtNewRecords) {
  Curve curve;
  curve.extend(study, selection.trials());
  EXPECT_THAT(curve.steps(10), ElementsAre(QPointF(1, 50), QPointF(2, 50), QPointF(2, 100), QPointF(5, 100),
                                           QPointF(5, 200), QPointF(10, 200)));
}

TEST_F(LiveChartTest, PointsLieWhereQtChartsPutsTheirValues) {
  const auto gap = [this](double x, double y) {
    return (chart.chart()->mapToPosition({x, y}) - chart.place_of(1)).manhattanLength();
  };
  EXPECT_LT(gap(2, 100), 1);
  chart.set_along(Along::wall_time);
  chart.set_logarithmic(true);
  QCoreApplication::processEvents();
  EXPECT_LT(gap(1, 2), 1);
}

TEST_F(LiveChartTest, TheAxesFollowASmallChangeOfSize) {
  chart.resize(800, 410);
  QCoreApplication::processEvents();
  double lowest = 0;
  for (QGraphicsItem* item : chart.scene()->items()) {
    if (const auto* grid = qgraphicsitem_cast<QGraphicsLineItem*>(item);
        grid != nullptr && grid->isVisible()) {
      lowest = std::max(lowest, grid->line().y1());
    }
  }
  EXPECT_NEAR(lowest, chart.chart()->plotArea().bottom(), 1);
}

TEST_F(LiveChartTest, AClickPicksTheTrialUnderIt) {
  click_trial(4);
  EXPECT_EQ(selection.picked()->number, 4);
  click_trial(3);
  EXPECT_EQ(selection.picked()->status, Status::run_error);
}

TEST_F(LiveChartTest, FilteredTrialsFadeAndCannotBePicked) {
  const auto blueness = [this] {
    const QColor pixel = chart.grab().toImage().pixelColor(chart.place_of(3).toPoint());
    return pixel.blue() - pixel.red();
  };
  EXPECT_GT(blueness(), 50);
  selection.set_filter(parse_filter("mr=4", study));
  EXPECT_LT(blueness(), 20);
  click_trial(4);
  EXPECT_EQ(selection.picked()->number, 5);
  QTest::keyClick(&chart, Qt::Key_Left);
  EXPECT_EQ(selection.picked()->number, 2);
}

TEST_F(LiveChartTest, ItsCsvHasTheFilteredTrialsAndNoFormulas) {
  selection.set_filter(parse_filter("nr=32", study));
  EXPECT_EQ(chart.csv(), "number,status,wall_s,time_s,gflops,mr,nr,order\n"
                         "3,run_error,1.5,,,8,32,mn\n"
                         "4,ok,2,0.025,80,2,32,'=nm\n"
                         "5,ok,2.5,0.01,200,4,32,'=nm\n");
  EXPECT_EQ(csv_text("a,\"b\""), "\"a,\"\"b\"\"\"");
}

TEST_F(LiveChartTest, SavesAsPngAndAsVectorSvg) {
  const TemporaryFolder folder;
  const QString stem = (folder.path() / "chart").c_str();
  save_chart(chart, stem + ".png", Picture::png);
  const QImage image(stem + ".png");
  ASSERT_EQ(image.size(), QSize(1600, 800));
  EXPECT_EQ(image.pixelColor(2, 2), colours().panel);
  EXPECT_NE(image.pixelColor((chart.place_of(3) * 2).toPoint()), colours().panel);

  save_chart(chart, stem + ".svg", Picture::svg);
  const std::string svg = read_file(folder.path() / "chart.svg");
  EXPECT_THAT(
      svg, testing::AllOf(HasSubstr("<circle"), HasSubstr("oneDNN 160"), testing::Not(HasSubstr("<image"))));

  EXPECT_THAT([&] { save_chart(chart, stem + "/no/chart.png", Picture::png); },
              testing::ThrowsMessage<InputError>(HasSubstr("no/chart.png")));
}

} // namespace
} // namespace ridgeline::widgets
