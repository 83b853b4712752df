// Whole jobs, from an empty library to a file, through the window's own controls and dialogs.
#include "core/device/measure/problem.h"
#include "tests/gui/window_fixture.h"
#include "widgets/bandwidth/grid_chart.h"
#include "widgets/space/parallel_chart.h"
#include "widgets/state/device_list.h"
#include "widgets/theme/file_choice.h"
#include "widgets/timeline/timeline_chart.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QtTest/qtestkeyboard.h>
#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

using driver::eventually;
using testing::HasSubstr;

class JobTest : public WindowTest {
protected:
  void pick(const QString& name, const QString& choice) {
    auto& combo = driver::find<QComboBox>(*window, name);
    ASSERT_TRUE(eventually([&] { return combo.findText(choice, Qt::MatchStartsWith) >= 0; }));
    combo.setCurrentIndex(combo.findText(choice, Qt::MatchStartsWith));
    ASSERT_TRUE(settles());
  }
  void answer_dialog(const std::filesystem::path& file) {
    auto* dialog = window->findChild<QFileDialog*>();
    ASSERT_NE(dialog, nullptr);
    auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
    name->setText(file.c_str());
    QTest::keyClick(name, Qt::Key_Return);
    QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    ASSERT_TRUE(settles());
  }
  std::string summary(int row, int column) {
    EXPECT_TRUE(settles());
    const QAbstractItemModel& model = *driver::find<QAbstractItemView>(*window, "Summary").model();
    return model.index(row, column).data().toString().toStdString();
  }

  // The GPU is idle for 100 µs before the second kernel, and for 3 ms before the third.
  std::filesystem::path write_trace(const char* name, int gemm_us) {
    std::string events = R"({"ph":"X","cat":"cpu_op","name":"load","pid":0,"tid":1,"ts":0,"dur":9000})";
    int start_us = 0;
    for (const auto& [kernel, length_us, idle_us] :
         {std::tuple("relu", 200, 100), {"gemm", gemm_us, 3000}, {"relu", 200, 0}}) {
      events += fmt::format(R"(,{{"ph":"X","cat":"kernel","name":"{}","pid":0,"tid":7,"ts":{},"dur":{},)"
                            R"("args":{{"device":0,"stream":7}}}})",
                            kernel, start_us, length_us);
      start_us += length_us + idle_us;
    }
    write_file(folder.path() / name, R"({"traceEvents":[)" + events + "]}");
    return folder.path() / name;
  }
};

TEST_F(JobTest, TuneAConvSeeWhichKnobsMatterNarrowAndExport) {
  open();
  click("New study");
  pick("Which operator", "conv2d");
  for (const char* key : {"conv2d ic", "conv2d oc", "conv2d h", "conv2d w"}) {
    type(key, "16");
  }
  type("Seconds", "");
  type("Trials", "30");
  click("Start");
  ASSERT_TRUE(reaches("done"));

  choose({"View", "Space"});
  ASSERT_TRUE(has_trials(30) && settles());
  const QString ranking = driver::find<PaintedChart>(*window, "Knob importance").accessibleDescription();
  const std::vector<Knob> knobs = selection().study().knobs;
  const auto knob = std::ranges::find(knobs, ranking.section(' ', 0, 0).toStdString(), &Knob::name);
  ASSERT_NE(knob, knobs.end()) << ranking.toStdString();
  const std::uint32_t best = selection().study().best->config[knob - knobs.begin()];
  type("Filter trials", QString::fromStdString(knob->name + "=" + to_string(knob->values[best])));
  click("Narrow the search to the filter");
  ASSERT_TRUE(eventually([&] { return !library.study(1).narrowing.empty(); }));
  click("Add budget");
  type("More trials", "2");
  click("Add");
  ASSERT_TRUE(has_trials(32) && reaches("done"));
  EXPECT_EQ(selection().trial(32)->config[knob - knobs.begin()], best);

  click("Export");
  type("Save to", (folder.path() / "it's here").c_str());
  click("Write the export");
  ASSERT_TRUE(eventually([&] { return !text("Files written").empty(); })) << text("Problem");
  EXPECT_TRUE(exists(folder.path() / "it's here/libconv2d.so"));
}

TEST_F(JobTest, FindATracesTopKernelAndLongestGapAndCompareItWithAnother) {
  open();
  choose({"File", "Open…"});
  answer_dialog(write_trace("after.json", 1000));
  EXPECT_EQ(summary(0, 0), "gemm");

  pick("Report", "Longest GPU gaps");
  click_row("Summary", 0);
  const Viewport& viewport = driver::find<TimelineChart>(*window, "Timeline chart").scene().viewport;
  EXPECT_TRUE(viewport.span_ns >= 3e6 && viewport.span_ns < 5e6) << viewport.span_ns;

  // The gap is still the selected range, and must not hide the kernels from the comparison.
  click("Compare with…");
  answer_dialog(write_trace("before.json", 2000));
  EXPECT_EQ(summary(0, 0), "gemm");
  EXPECT_EQ(summary(0, 6), "0.500");
}

TEST_F(JobTest, SweepTwoDevicesAndSaveTheirHeatmaps) {
  const measure::Survey survey = measure::survey_devices();
  if (survey.devices.size() < 2) {
    GTEST_SKIP() << "there is no second device";
  }
  open();
  choose({"View", "Bandwidth"});
  for (const store::StudyId id : {1, 2}) {
    pick("Sweep device", QString::fromStdString(survey.devices[id - 1].name));
    for (const auto& [key, value] :
         {std::pair("xo", "4"), {"k", "3"}, {"xi", "64"}, {"bx", "1,2"}, {"tx", "1"}, {"vec", "4"}}) {
      type(QString("Sweep ") + key, value);
    }
    click("Start sweep");
    ASSERT_TRUE(eventually([&] { return selection().study().id == id && text("Sweep state") == "done"; }));
  }
  driver::find<QComboBox>(*window, "Compare with").setCurrentIndex(1);
  ASSERT_TRUE(settles());
  choose({"File", "Save chart as SVG…"});
  answer_dialog(folder.path() / "report.svg");
  const std::string picture = read_file(folder.path() / "report.svg");
  EXPECT_THAT(picture,
              testing::AllOf(HasSubstr("cpu"), HasSubstr(survey.devices[1].name), HasSubstr("GiB/s")));
}

TEST_F(JobTest, ASaveDialogAsksAgainIfTheSuffixMakesTheNameOfAFileThatExists) {
  open();
  write_file(folder.path() / "mine.png", "A photo");
  std::vector<std::pair<QString, bool>> chosen;
  const auto ask = [&] {
    ask_where_to_save(&*window, "Save", "Pictures", "png", "chart.png",
                      [&](const QString& file, const Overwrite& overwrite) {
                        chosen.emplace_back(QFileInfo(file).fileName(), overwrite.force);
                      });
  };
  ask();
  answer_dialog(folder.path() / "new");
  ask();
  answer_dialog(folder.path() / "mine");
  const auto* again = window->findChild<QFileDialog*>();
  ASSERT_NE(again, nullptr);
  EXPECT_EQ(again->selectedFiles().value(0).toStdString(), folder.path() / "mine.png");
  EXPECT_THAT(chosen, testing::ElementsAre(testing::Pair("new.png", false)));
}

} // namespace
} // namespace ridgeline::widgets
