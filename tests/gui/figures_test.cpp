// A kernel has one figure, whichever view or file gives it. The studies are really measured.
#include "core/base/units.h"
#include "core/export/data/json.h"
#include "core/export/export.h"
#include "core/network/tune/tuning.h"
#include "tests/core/network/importers/reading.h"
#include "tests/gui/window_fixture.h"
#include "widgets/bandwidth/grid_chart.h"
#include "widgets/kernel/roofline_chart.h"
#include "widgets/library/result_model.h"
#include "widgets/live/live_chart.h"
#include "widgets/network/layer_model.h"
#include "widgets/studies/study_model.h"
#include "widgets/study/headline.h"
#include "widgets/trials/trial_model.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>

namespace ridgeline::widgets {
namespace {

using testing::HasSubstr;

class FiguresTest : public WindowTest {
protected:
  QAbstractItemModel& model(const QString& name) {
    return *driver::find<QAbstractItemView>(*window, name).model();
  }
  std::string cell(const QString& table, int row, int column, int role = Qt::DisplayRole) {
    return model(table).index(row, column).data(role).toString().toStdString();
  }
  template <typename Kind>
  Kind& chart(const QString& name) {
    return dynamic_cast<Kind&>(driver::find<QWidget>(*window, name));
  }
  // The large figure whose caption starts so.
  std::string headline(const QString& caption) {
    for (const QLabel* label : window->findChildren<QLabel*>()) {
      if (label->isVisible() && label->accessibleDescription().startsWith(caption)) {
        return label->text().toStdString();
      }
    }
    return "no such figure";
  }
  void show(const QString& view) {
    window->show_view(view);
    ASSERT_TRUE(settles());
  }
  // The number in the last column of a chart's row for a trial.
  static double last_in_row(const std::string& csv, std::int64_t trial) {
    const QStringList rows =
        QString::fromStdString(csv).split('\n').filter(QRegularExpression(QString("^%1,").arg(trial)));
    return rows.value(0).section(',', -1).toDouble();
  }
  static double time_in_json(const store::Study& study) {
    return QJsonDocument::fromJson(exporting::summary_json(study).c_str())["best"]["time_s"].toDouble();
  }

  // What the Live view has for the study as it stands.
  void expect_one_figure_in_live(const std::string& unit) {
    const store::Study study = selection().study();
    const double time_s = study.best.value().time_s;
    const std::string figure = format_number(unit == "GFLOPS" ? *study.gflops(time_s) : *study.gib_s(time_s));
    EXPECT_EQ(headline("best " + QString::fromStdString(unit)), figure);
    EXPECT_TRUE(
        chart<LiveChart>("Live chart").line_labels().contains(QString::fromStdString("best " + figure)));
    EXPECT_EQ(cell("Trials", 0, TrialModel::status_column), "best");
    EXPECT_EQ(cell("Trials", 0, TrialModel::gflops_column), figure);
    EXPECT_EQ(cell("Trials", 0, TrialModel::time_column), format_time(time_s));
    EXPECT_EQ(selection().trial(study.best->trial)->time_s, time_s);
    EXPECT_EQ(cell("Studies", 0, 0, StudyModel::figure_role), figure + " " + unit);
  }

  void expect_one_figure_in_library_and_files() {
    const store::Study study = library.study(1);
    const std::string time = format_time(study.best.value().time_s);
    EXPECT_EQ(cell("Trials", 0, TrialModel::time_column), time);
    EXPECT_EQ(format_time(time_in_json(study)), time);
    EXPECT_THAT(exporting::export_text(library, {.study = 1, .format = "html"}), HasSubstr(time));
    show("library");
    EXPECT_EQ(cell("Results", 0, ResultModel::time), time);
    EXPECT_EQ(cell("Results", 0, ResultModel::vendor), study.vendor_ratio_text());
  }
};

TEST_F(FiguresTest, AnOperatorWhileItIsTunedAndAfter) {
  open();
  fill_in_small_matmul("40");
  click("Start");
  for (const int trials : {3, 10, 25}) {
    ASSERT_TRUE(driver::eventually([&] {
      // The list and the study are read from the library apart, so they are compared when both have caught
      // up.
      return std::ssize(selection().trials()) >= trials &&
             std::ssize(selection().trials()) == selection().study().trials;
    }));
    EXPECT_EQ(cell("Trials", 0, TrialModel::status_column), "best");
    EXPECT_EQ(cell("Trials", 0, TrialModel::gflops_column), headline("best GFLOPS"));
  }
  ASSERT_TRUE(reaches("done") && settles());
  expect_one_figure_in_live("GFLOPS");

  const store::Study study = library.study(1);
  const double gflops = *study.gflops(study.best->time_s);
  if (const auto ratio = study.vendor_ratio()) {
    EXPECT_EQ(headline("the speed of"), study.vendor_ratio_text());
    const std::string label = study.baseline.vendor + " " + format_number(gflops / *ratio);
    EXPECT_TRUE(chart<LiveChart>("Live chart").line_labels().contains(QString::fromStdString(label)));
  }
  show("kernel");
  EXPECT_NEAR(last_in_row(chart<RooflineChart>("Roofline").csv(), study.best->trial), gflops, gflops * 1e-5);
  show("live");
  expect_one_figure_in_library_and_files();
}

TEST_F(FiguresTest, AUsersKernel) {
  open();
  click("transpose.c");
  type("Trials", "8");
  click("Start");
  ASSERT_TRUE(reaches("done") && settles());
  expect_one_figure_in_live("GiB/s");
  EXPECT_THAT(exporting::export_text(library, {.study = 1, .format = "defines"}),
              HasSubstr(cell("Trials", 0, TrialModel::time_column)));
  expect_one_figure_in_library_and_files();
}

TEST_F(FiguresTest, ASweep) {
  open({.view = "bandwidth"});
  for (const auto& [key, value] :
       {std::pair("xo", "4"), {"k", "3"}, {"xi", "64"}, {"bx", "1,2"}, {"tx", "1"}, {"vec", "1,4"}}) {
    type(QString("Sweep ") + key, value);
  }
  click("Start sweep");
  ASSERT_TRUE(driver::eventually([&] { return text("Sweep state") == "done"; }) && settles());

  double fastest_s = HUGE_VAL;
  double max_gib_s = 0;
  for (const QString& row :
       QString::fromStdString(chart<GridChart>("Bandwidth heatmaps").csv()).split('\n')) {
    if (row.contains(",ok,")) {
      fastest_s = std::min(fastest_s, row.section(',', -2, -2).toDouble());
      max_gib_s = std::max(max_gib_s, row.section(',', -1).toDouble());
    }
  }
  EXPECT_EQ(headline("best GiB/s"), format_number(max_gib_s));
  EXPECT_EQ(cell("Studies", 0, 0, StudyModel::figure_role), format_number(max_gib_s) + " GiB/s");
  EXPECT_NEAR(time_in_json(library.study(1)), fastest_s, fastest_s * 1e-5);
}

TEST_F(FiguresTest, ANetwork) {
  const std::filesystem::path file = folder.path() / "net.onnx";
  write_file(file,
             importers::onnx_model("(float[8,32] x) => (float[8,16] y) { h = MatMul(x, w) y = MatMul(h, v) }",
                                   {{"w", {32, 24}}, {"v", {24, 16}}}));
  const store::Study study =
      network::tune(library, {.model = {file}, .each = {.threads = 1, .budget = {.trials = 6}}});
  open({.view = "network"});

  const double latency_s = study.best.value().time_s;
  EXPECT_EQ(headline("latency"), format_time(latency_s));
  EXPECT_EQ(cell("Networks", 0, 0, StudyModel::figure_role), format_time(latency_s));
  EXPECT_EQ(format_time(time_in_json(study)), format_time(latency_s));
  double sum_s = 0;
  for (int row = 0; row < model("Layers").rowCount(); ++row) {
    const auto figure = [&](int column) {
      return model("Layers").index(row, column).data(LayerModel::key_role).toDouble();
    };
    sum_s += figure(LayerModel::time);
    if (cell("Layers", row, LayerModel::by) == "tuned" && figure(LayerModel::untuned) > 0) {
      EXPECT_GE(figure(LayerModel::gain), 1);
    }
  }
  EXPECT_NEAR(sum_s, latency_s, latency_s * 1e-6);
}

} // namespace
} // namespace ridgeline::widgets
