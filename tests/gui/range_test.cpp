// Ranges of sizes, in the whole window.
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/range/speed_chart.h"

#include <QPushButton>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class RangeWindowTest : public WindowTest {
protected:
  bool shows(const QString& name, const std::string& part) {
    return driver::eventually([&] { return text(name).find(part) != std::string::npos; });
  }
  std::vector<std::string> size_row(int row) {
    const QAbstractItemModel& model = *driver::find<QAbstractItemView>(*window, "Sizes").model();
    std::vector<std::string> cells;
    cells.reserve(model.columnCount());
    for (int column = 0; column < model.columnCount(); ++column) {
      cells.push_back(model.index(row, column).data().toString().toStdString());
    }
    return cells;
  }
  SpeedChart* speed_chart() { return dynamic_cast<SpeedChart*>(driver::look_for(*window, "Speed by size")); }

  // Study 1 is the range, and study 2 has tuned m=64.
  void store_range() {
    range.id = library.create(range);
    store::Study size = samples::small_study();
    size.task = "matmul m=64 n=8 k=8 dtype=f32";
    size.parent = range.id;
    size.state = store::State::done;
    library.create(size);
    publish();
  }
  void publish() {
    const Trial trial{.number = ++range.trials, .config = {0}, .time_s = 1e-3, .wall_s = ++range.wall_s};
    range.best = {trial.number, trial.config, trial.time_s};
    const Artefact artefact = study::to_artefact(report);
    library.append(range, trial, &artefact);
  }

  store::Study range{.task = "matmul m=1..64 n=8 k=8 dtype=f32",
                     .title = "rows",
                     .flops = 1e7,
                     .device = "cpu",
                     .knobs = {{"kernels", {std::int64_t{2}}}}};
  study::RangeReport report{
      .sizes = {{"m", 1, 64}},
      .tuned = {{64}},
      .kernels = {{"mr=1"}, {"mr=6"}},
      .pieces = {{{1}, {4}, 0}, {{5}, {64}, 1}},
      .points = {{.sizes = {3},
                  .flops = 3e6,
                  .time_s = 1e-3,
                  .single_s = 0.8e-3,
                  .vendor = "BLAS",
                  .vendor_s = 2e-3},
                 {.sizes = {64}, .flops = 64e6, .is_tuned = true, .time_s = 2e-3, .single_s = 1e-3}}};
};

TEST_F(RangeWindowTest, ARangeIsTypedTunedAndExported) {
  open();
  fill_in_small_matmul("4");
  type("matmul m", "9..2");
  ASSERT_TRUE(shows("Task error", "the range is reversed"));
  EXPECT_FALSE(driver::find<QPushButton>(*window, "Start").isEnabled());
  type("matmul m", "2..9");
  EXPECT_THAT(text("Command line"), HasSubstr("matmul m=2..9 n=48"));

  click("Start");
  ASSERT_TRUE(reaches("done"));
  ASSERT_TRUE(driver::eventually([&] { return size_row(0).at(2) == "1"; }));
  EXPECT_EQ(size_row(0).at(0), "m=2");
  EXPECT_EQ(driver::find<QAbstractItemView>(*window, "Studies").model()->rowCount(), 1);

  click("Export");
  type("Save to", (folder.path() / "out").c_str());
  click("Write the export");
  ASSERT_TRUE(shows("How to use it", "matmul_run(kernel, m, A, B, C);"));
  EXPECT_TRUE(exists(folder.path() / "out/libmatmul.so"));
}

TEST_F(RangeWindowTest, TheChartAndTheTableShowEachSizeBesideItsRivals) {
  store_range();
  open();
  EXPECT_THAT(size_row(0), ElementsAre("m=3", "", "1", "1.00 ms", "3.00 GFLOPS", "2.00×", "0.80×"));
  EXPECT_THAT(size_row(1), ElementsAre("m=64", "#2", "2", "2.00 ms", "32.0 GFLOPS", "", "0.50×"));
  ASSERT_NE(speed_chart(), nullptr);
  EXPECT_THAT(speed_chart()->csv(), HasSubstr("\n3,0,1,3000000,0.001,0.0008,BLAS,0.002\n"));
  const QPoint near_the_start(100, speed_chart()->height() / 2);
  EXPECT_THAT(speed_chart()->tip_at(near_the_start).toStdString(), HasSubstr("BLAS: 1.50 GFLOPS"));
  QTest::mouseClick(speed_chart(), Qt::LeftButton, {}, near_the_start);
  EXPECT_THAT(text("Config of the selected size"), HasSubstr("mr=1"));
  EXPECT_EQ(RangeReading::read(library, 1).figures().at(1).value, "20%");
}

TEST_F(RangeWindowTest, TheSelectionStaysWithItsSizeWhoseStudyOpensAndLeadsBack) {
  store_range();
  open();
  click_row("Sizes", 1);
  report.points.insert(report.points.begin(), {.sizes = {1}, .flops = 1e6, .time_s = 1e-3});
  publish();
  ASSERT_TRUE(driver::eventually([&] { return size_row(0).at(0) == "m=1"; }));

  click("Open its study");
  EXPECT_EQ(selection().study().id, 2);
  EXPECT_EQ(speed_chart(), nullptr);
  click("Back to the range");
  EXPECT_EQ(selection().study().id, 1);
  EXPECT_NE(speed_chart(), nullptr);
}

} // namespace
} // namespace ridgeline::widgets
