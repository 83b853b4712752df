// Users' kernels, bandwidth sweeps and devices, in the whole window.
#include "tests/gui/window_fixture.h"
#include "widgets/bandwidth/grid_chart.h"
#include "widgets/state/device_list.h"

#include <QComboBox>
#include <QPushButton>

namespace ridgeline::widgets {
namespace {

class KernelWindowTest : public WindowTest {
protected:
  // The statement is on line 7.
  void write_kernel(const std::string& knob, const std::string& statement) {
    write_file(file, "/* ridgeline\nkernel fill\nknob " + knob +
                         "\noutput i32 y[8]\n*/\nvoid fill(int* y) {\n  " + statement + "\n}\n");
  }
  bool shows(const QString& name, const std::string& part) {
    return driver::eventually([&] { return text(name).find(part) != std::string::npos; });
  }
  void sweep_small(const QString& bx) {
    for (const auto& [key, value] :
         {std::pair("xo", "4"), {"k", "3"}, {"xi", "64"}, {"tx", "1"}, {"vec", "1,4"}}) {
      type(QString("Sweep ") + key, value);
    }
    type("Sweep bx", bx);
    click("Start sweep");
  }

  std::filesystem::path file = folder.path() / "fill.c";
};

TEST_F(KernelWindowTest, AnOpenedKernelIsOnlyReadUntilStartAndShowsEachFaultAtItsLine) {
  write_kernel("STEP = 1, two", "y[0] = oops;");
  open();
  drop(file);
  ASSERT_TRUE(shows("Source", "knob STEP = 1, two\n↳ unknown name 'two'"));
  EXPECT_FALSE(driver::find<QPushButton>(*window, "Start").isEnabled());

  write_kernel("STEP = 1, 2", "y[0] = oops;");
  ASSERT_TRUE(shows("Size of the space", "2"));
  EXPECT_EQ(text("Kernel error"), "");
  EXPECT_TRUE(library.studies().empty());
  EXPECT_FALSE(window->workspace().control().busy());

  click("Start");
  ASSERT_TRUE(reaches("failed"));
  EXPECT_TRUE(shows("Kernel source", "y[0] = oops;\n↳ error:"));
}

TEST_F(KernelWindowTest, AnExampleTunesAndItsStudyOutlivesItsFile) {
  open();
  click("transpose.c");
  ASSERT_TRUE(shows("Size of the space", "378"));
  type("Trials", "3");
  click("Start");
  ASSERT_TRUE(reaches("done"));
  ASSERT_TRUE(has_trials(3));
  EXPECT_THAT(text("Metrics"), testing::HasSubstr("GiB/s"));

  std::filesystem::remove(selection().study().task);
  window->show_view("kernel");
  EXPECT_TRUE(shows("Kernel source", "void transpose("));
  EXPECT_EQ(text("Study"), "transpose.c");
}

TEST_F(KernelWindowTest, ASweepFillsItsHeatmapsAndACellShowsItsKernel) {
  open({.view = "bandwidth"});
  type("Sweep vec", "3");
  EXPECT_THAT(text("Sweep error"), testing::HasSubstr("power of two"));
  sweep_small("1,2");
  ASSERT_TRUE(shows("Sweep state", "done") && has_trials(4));
  auto& chart = dynamic_cast<GridChart&>(driver::find<QWidget>(*window, "Bandwidth heatmaps"));
  const QPointF middle = chart.box_of({.bx = 2, .tx = 1, .vec = 1}).center();
  QTest::mouseClick(&chart, Qt::LeftButton, {}, middle.toPoint());
  EXPECT_EQ(text("Selected cell"), "bx=2 tx=1 vec=1");
  EXPECT_THAT(text("The cell's kernel"), testing::StartsWith("#define vec 1\n#define bx 2\n"));
  EXPECT_THAT(chart.tip_at(middle).toStdString(), testing::HasSubstr("% of the best cell"));

  sweep_small("2");
  ASSERT_TRUE(
      driver::eventually([&] { return selection().study().id == 2 && text("Sweep state") == "done"; }));
  driver::find<QComboBox>(*window, "Compare with").setCurrentIndex(1);
  ASSERT_TRUE(settles());
  EXPECT_EQ(std::ranges::count(chart.csv(), '\n'), 1 + 2 + 4);
}

TEST_F(KernelWindowTest, DevicesSaysWhyEachIsMissingAndTheDefaultLeadsNewStudy) {
  open({.view = "devices"});
  EXPECT_EQ(text("State of cpu"), "default");
  const measure::Survey survey = measure::survey_devices();
  for (const measure::MissingDevice& device : survey.missing) {
    EXPECT_EQ(text(QString::fromStdString("How to fix " + device.name)), device.remedy);
  }
  if (survey.devices.size() < 2) {
    GTEST_SKIP() << "there is no second device to make the default";
  }
  const QString name = QString::fromStdString(survey.devices.back().name);
  click("Make default: " + name);
  click("New study");
  EXPECT_EQ(driver::find<QComboBox>(*window, "Device").currentText(), name);
}

} // namespace
} // namespace ridgeline::widgets
