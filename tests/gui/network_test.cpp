// Whole networks, in the whole window.
#include "core/network/tune/tuning.h"
#include "tests/core/network/importers/reading.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/network/figures.h"
#include "widgets/network/layer_chart.h"
#include "widgets/network/layer_model.h"

#include <QAbstractItemModelTester>
#include <QPushButton>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NetworkWindowTest : public WindowTest {
protected:
  bool says(const QString& name, const std::string& part) {
    return driver::eventually([&] { return text(name).find(part) != std::string::npos; });
  }
  QAbstractItemModel& rows_of(const QString& name) {
    return *driver::find<QAbstractItemView>(*window, name).model();
  }
  std::vector<std::string> column(int which) {
    std::vector<std::string> cells;
    for (int row = 0; row < rows_of("Layers").rowCount(); ++row) {
      cells.push_back(rows_of("Layers").index(row, which).data().toString().toStdString());
    }
    return cells;
  }
  bool can_start() { return driver::find<QPushButton>(*window, "Start").isEnabled(); }

  // Study 1 is the network, and study 2 the task of its second layer, which is being tuned.
  void store_network(store::State state) {
    store::Study layer = samples::small_study();
    whole.state = state;
    whole.id = library.create(whole);
    layer.parent = whole.id;
    layer.state = store::State::done;
    layer_report.current = library.create(layer);
    layer_report.rows = {
        {.name = "=cmd()", .task = "other", .by = "untuned", .time_s = 1e-3, .untuned_s = 1e-3},
        {.name = "<b>conv</b>",
         .task = layer.task,
         .study = 2,
         .by = "tuned",
         .time_s = 6e-3,
         .untuned_s = 12e-3},
        {.name = "join", .by = "built-in", .time_s = 3e-3}};
    add_time(10e-3);
  }
  void add_time(double time_s) {
    const Trial trial{.number = ++whole.trials, .config = {0}, .time_s = time_s, .wall_s = ++whole.wall_s};
    whole.best = {trial.number, trial.config, time_s};
    const Artefact artefact = network::to_artefact(layer_report);
    library.append(whole, trial, &artefact);
  }

  std::filesystem::path file = folder.path() / "my net.onnx";
  store::Study whole{.task = "/net.onnx",
                     .title = "net",
                     .flops = 2e9,
                     .device = "cpu",
                     .generator = network::generator,
                     .knobs = {{"layers", {std::string("tuned")}}}};
  network::LayerReport layer_report;
};

TEST_F(NetworkWindowTest, AModelIsReadTunedResumedAndExported) {
  write_file(file,
             importers::onnx_model("(float[N,32] x) => (float[N,16] y) { h = MatMul(x, w) y = MatMul(h, v) }",
                                   {{"w", {32, 24}}, {"v", {24, 16}}}));
  open();
  drop(file);
  type("Input shapes", "x=8xwide");
  ASSERT_TRUE(says("Network error", "not 'wide'"));
  EXPECT_FALSE(can_start());
  type("Input shapes", "x=8x32");
  type("Seconds", "");
  type("Trials", "1");
  ASSERT_TRUE(says("Size of the space", "2"));
  EXPECT_THAT(text("Command line"), HasSubstr("my net.onnx' --shape x=8x32 --trials 1"));

  click("Start");
  ASSERT_TRUE(reaches("done"));
  ASSERT_TRUE(says("Tuned layers", "1 of 2 tuned"));
  EXPECT_EQ(rows_of("Networks").rowCount(), 1);
  EXPECT_EQ(rows_of("Studies").rowCount(), 0);

  click("Export");
  type("Save to", (folder.path() / "out").c_str());
  click("Write the export");
  ASSERT_TRUE(says("Export warning", "1 of 2 layers runs with an untuned config"));
  EXPECT_TRUE(exists(folder.path() / "out/libnetwork.a"));
  click("Close");

  window->workspace().control().add_budget({.trials = 2});
  ASSERT_TRUE(driver::eventually([&] { return !window->workspace().control().busy(); }));
  EXPECT_EQ(network::layer_report_of(library, 1).layer_trials, 3);
}

TEST_F(NetworkWindowTest, AnUnsupportedOperatorIsNamedAndTheRestCanStart) {
  write_file(file,
             importers::onnx_model("(float[4,32] x) => (float[4,24] y) { h = MatMul(x, w) y = Hardmax(h) }",
                                   {{"w", {32, 24}}}));
  open({.files = {file}});
  ASSERT_TRUE(says("Network error", "Hardmax"));
  EXPECT_EQ(rows_of("Distinct tasks").rowCount(), 1);
  EXPECT_TRUE(can_start());
}

TEST_F(NetworkWindowTest, ItFollowsAnotherProcessAndKeepsThePickedLayer) {
  store_network(store::State::running);
  open();
  const QAbstractItemModelTester tester(&rows_of("Layers"),
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_THAT(column(LayerModel::name), ElementsAre("<b>conv</b>", "join", "=cmd()"));
  EXPECT_THAT(column(LayerModel::share), ElementsAre("60.0%", "30.0%", "10.0%"));
  EXPECT_THAT(column(LayerModel::by), ElementsAre("tuning…", "built-in", "untuned"));
  EXPECT_THAT(column(LayerModel::gain), ElementsAre("2.00×", "", ""));
  auto* chart = dynamic_cast<LayerChart*>(driver::look_for(*window, "Time of each layer, in order"));
  ASSERT_NE(chart, nullptr);
  EXPECT_THAT(chart->csv(), HasSubstr("\n1,'=cmd(),,other,,untuned,0.001,0.1000,"));

  click_row("Layers", 0);
  layer_report.rows.insert(layer_report.rows.begin(), {.name = "to nhwc", .by = "oneDNN", .time_s = 20e-3});
  add_time(30e-3);
  ASSERT_TRUE(says("Tuned layers", "1 of 3 tuned, 1 run by a vendor library"));
  EXPECT_EQ(driver::find<QAbstractItemView>(*window, "Layers").currentIndex().row(), 1);
  type("Filter the layers", "UNTUNED");
  EXPECT_THAT(column(LayerModel::name), ElementsAre("=cmd()"));

  click("Pause");
  EXPECT_TRUE(driver::eventually([&] { return library.request(1) == store::Request::pause; }));
}

TEST_F(NetworkWindowTest, ALayersStudyOpensAndLeadsBack) {
  store_network(store::State::done);
  open({.view = "space"});
  EXPECT_EQ(window->view()->accessibleName(), "Network");
  click_row("Layers", 1);
  EXPECT_FALSE(driver::find<QPushButton>(*window, "Open its study").isEnabled());
  click_row("Layers", 0);
  click("Open its study");
  EXPECT_EQ(selection().study().id, 2);
  EXPECT_TRUE(driver::eventually([&] { return rows_of("Studies").rowCount() == 1; }));
  choose({"View", "Space"});
  EXPECT_EQ(window->view()->accessibleName(), "Space");

  click("Back to the network");
  ASSERT_TRUE(says("Tuned layers", "1 of 2 tuned"));
  EXPECT_EQ(driver::look_for(*window, "Trials"), nullptr);
  choose({"View", "Kernel"});
  EXPECT_EQ(text("Remark"), "Open a layer's study for its Kernel view");
  EXPECT_EQ(window->problem(), "");
}

TEST(Breakdown, MarksALayerWhoseTaskIsTriedInAnotherLayout) {
  const network::LayerReport layer_report{
      .rows = {{.title = "conv", .task = "conv nchw"}, {.title = "pool", .task = "pool"}}};
  const Breakdown breakdown(layer_report, store::Study{.id = 5, .task = "conv nhwc", .title = "conv"});
  EXPECT_TRUE(breakdown.is_being_tuned(layer_report.rows[0]));
  EXPECT_FALSE(breakdown.is_being_tuned(layer_report.rows[1]));
  EXPECT_EQ(breakdown.layer_report.rows[0].study, std::nullopt);
}

TEST_F(NetworkWindowTest, WithNoNetworkTheViewLeadsToTheForm) {
  samples::store_small_study(library);
  open({.view = "network"});
  EXPECT_EQ(text("Study"), "");
  click("Tune a network");
  EXPECT_NE(driver::look_for(*window, "Network file"), nullptr);
}

TEST_F(NetworkWindowTest, TheHeadlineSaysWhatIsEstimatedAndCountsTheLayersTrials) {
  store_network(store::State::running);
  const auto lines = [&] {
    std::vector<std::string> all;
    for (const Figure& figure : network_figures(whole, layer_report)) {
      all.push_back(figure.value + " " + figure.caption);
    }
    return all;
  };
  whole.budget.trials = 110;
  layer_report.layer_trials = 10;
  layer_report.is_estimated = true;
  EXPECT_THAT(lines(), ElementsAre("10.0 ms estimated latency", "≈1.60× as fast as untuned",
                                   "200 estimated GFLOPS", "0:10 left"));
  layer_report.is_estimated = false;
  layer_report.alternatives_s = {{"untuned", 25e-3}, {"nhwc", 12e-3}};
  EXPECT_THAT(lines(), ElementsAre("10.0 ms latency", "2.50× as fast as untuned", "1.20× as fast as all nhwc",
                                   "200 GFLOPS", "0:10 left"));
}

} // namespace
} // namespace ridgeline::widgets
