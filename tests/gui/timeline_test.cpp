// Traces in the whole window: opening, reading, tuning from them and recording them.
#include "core/profiler/importers/traces.h"
#include "core/tuner/study/study.h"
#include "tests/gui/window_fixture.h"
#include "tests/widgets/support/sample_study.h"
#include "widgets/timeline/timeline_chart.h"
#include "widgets/timeline/timeline_view.h"

#include <QtTest/qtestkeyboard.h>

namespace ridgeline::widgets {
namespace {

// Its tracks: 0 the operators, 1 the calls, 2 the stream. It lasts 1000 µs.
constexpr const char* pytorch_trace = R"json({
"deviceProperties":[{"id":0,"name":"Card","computeMajor":8,"computeMinor":0,"numSms":108}],"traceEvents":[
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":0,"tid":1,"ts":0,"dur":200,
 "args":{"Input Dims":[[64,96],[96,80]],"Input type":["float","float"]}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":0,"tid":1,"ts":50,"dur":50,"args":{"correlation":1}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":0,"tid":1,"ts":300,"dur":50,"args":{"correlation":2}},
{"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":200,"dur":400,
 "args":{"device":0,"stream":7,"correlation":1,"grid":[4,2,1],"block":[256,1,1],"registers per thread":64}},
{"ph":"X","cat":"kernel","name":"void ns::relu<4>(float*)","pid":0,"tid":7,"ts":800,"dur":200,
 "args":{"device":0,"stream":7,"correlation":2,"grid":[50,1,1],"block":[128,1,1]}}]})json";

class TimelineTest : public WindowTest {
protected:
  void open_trace(const std::string& content = pytorch_trace) {
    write_file(file, content);
    open();
    drop(file);
    ASSERT_TRUE(settles());
    QApplication::processEvents();
  }
  TimelineChart& chart() { return driver::find<TimelineChart>(*window, "Timeline chart"); }
  QPoint point(std::uint32_t track, std::int64_t time_us) {
    const Scene& scene = chart().scene();
    return QPointF(scene.gutter + scene.viewport.x_of(scene.trace.first_ns + 1000 * time_us),
                   scene.middle_of(track, 0).value())
        .toPoint();
  }
  void click_at(const QPoint& at) { QTest::mouseClick(&chart(), Qt::LeftButton, {}, at); }
  // The first two columns of each row.
  std::vector<std::string> rows(const QString& table) {
    EXPECT_TRUE(settles());
    const QAbstractItemModel& model = *driver::find<QAbstractItemView>(*window, table).model();
    std::vector<std::string> all;
    for (int row = 0; row < model.rowCount(); ++row) {
      all.push_back((model.index(row, 0).data().toString() + ": " + model.index(row, 1).data().toString())
                        .toStdString());
    }
    return all;
  }

  std::filesystem::path file = folder.path() / "step.json";
};

TEST_F(TimelineTest, AKernelShowsItsLaunchAndLeadsToItsOperatorsStudy) {
  open_trace();
  EXPECT_EQ(text("Trace"), "step.json");
  click_at(point(2, 400));
  // 65,536 registers hold 1,024 threads of 64, which is half of sm_80's 2,048.
  EXPECT_THAT(rows("Event"), testing::IsSupersetOf({"Grid: 4 × 2 × 1", "Occupancy: 50% in theory, on sm_80",
                                                    "Launched: 150 µs earlier"}));
  EXPECT_EQ(chart().scene().selected_links.size(), 1);
  click("Tune this");
  EXPECT_THAT(text("Command line"), testing::HasSubstr("matmul m=64 n=80 k=96"));
}

TEST_F(TimelineTest, AnyOtherKernelStartsADescription) {
  open_trace();
  QString opened;
  QObject::connect(&window->workspace(), &Workspace::kernel_wanted,
                   [&](const QString& name) { opened = name; });
  click_at(point(2, 900));
  click("Tune this");
  EXPECT_THAT(read_file(opened.toStdString()), testing::HasSubstr("kernel  relu\n   grid    50, 1, 1"));
  EXPECT_EQ(window->view()->accessibleName(), "New study");
}

TEST_F(TimelineTest, ADraggedRangeIsSummedUpAndZoomedTo) {
  open_trace();
  EXPECT_THAT(rows("Summary"), testing::ElementsAre("gemm: 1", "relu: 1"));
  QTest::mousePress(&chart(), Qt::LeftButton, {}, point(0, 700));
  QTest::mouseMove(&chart(), point(0, 900));
  QTest::mouseRelease(&chart(), Qt::LeftButton, {}, point(0, 900));
  EXPECT_THAT(rows("Summary"), testing::ElementsAre("relu: 1"));
  QTest::keyClick(&chart(), Qt::Key_F);
  EXPECT_NEAR(chart().scene().viewport.span_ns, 216'000, 4000);
  QTest::keyClick(&chart(), Qt::Key_Backspace);
  EXPECT_TRUE(chart().scene().viewport.shows_all());
  QTest::keyClick(&chart(), Qt::Key_Escape);
  EXPECT_EQ(rows("Summary").size(), 2);
}

TEST_F(TimelineTest, SearchAndTheSummarysRowsLeadToEvents) {
  open_trace();
  type("Search the trace", "LAUNCH");
  ASSERT_TRUE(settles());
  EXPECT_EQ(text("Matches"), "2 found");
  click("Next");
  EXPECT_EQ(text("Selected event"), "cudaLaunchKernel");
  click_row("Summary", 1);
  ASSERT_TRUE(settles());
  EXPECT_EQ(text("Selected event"), "relu");
}

TEST_F(TimelineTest, ComparesAndExportsButNeverOverItsOwnFile) {
  open_trace();
  TimelineView& view = window->show_timeline();
  view.export_to(file);
  EXPECT_THAT(view.problem().toStdString(), testing::HasSubstr("is the trace on show"));
  view.export_to(folder.path() / "copy.json");
  ASSERT_TRUE(settles());
  EXPECT_EQ(importers::read_trace(folder.path() / "copy.json").events(), 5);
  view.compare_with({folder.path() / "copy.json"});
  ASSERT_TRUE(settles());
  const QAbstractItemModel& model = *driver::find<QAbstractItemView>(*window, "Summary").model();
  EXPECT_EQ(model.index(0, 6).data().toString(), "1.00");
  save_chart(chart(), (folder.path() / "out.svg").c_str(), Picture::svg);
  EXPECT_THAT(read_file(folder.path() / "out.svg"), testing::HasSubstr(">gemm</text>"));
}

TEST_F(TimelineTest, ACutFileShowsWhatWasReadAndSaysSo) {
  open_trace(std::string(pytorch_trace).substr(0, std::string_view(pytorch_trace).size() - 40));
  EXPECT_THAT(text("About the trace"), testing::StartsWith("4 events"));
  EXPECT_NE(text("Warnings"), "");
}

TEST_F(TimelineTest, TheSampleOpensFromStartAndIsListed) {
  open();
  click("Open a sample");
  EXPECT_THAT(rows("Summary"), testing::Contains("frame: 24"));
  click("Examples");
  click_row("Traces", 0);
  EXPECT_EQ(text("Trace"), "pipeline.json");
}

TEST_F(TimelineTest, AProgramRunsOnlyOnStartAndItsFailureIsExplained) {
  open();
  click("Profile a program");
  type("Command", "sh -c 'echo hello; exit 3'");
  EXPECT_FALSE(window->view()->busy());
  click("Start");
  ASSERT_TRUE(settles());
  EXPECT_EQ(text("Output"), "hello\n");
  click("Open its trace");
  ASSERT_TRUE(settles());
  EXPECT_THAT(text("Trace"), testing::StartsWith("sh-"));
}

TEST_F(TimelineTest, StopEndsTheProgramAndOpensItsTrace) {
  open();
  click("Profile a program");
  type("Command", "sleep 500");
  click("Start");
  click("Stop");
  EXPECT_TRUE(driver::eventually([&] { return text("Trace").starts_with("sleep-"); }));
}

TEST_F(TimelineTest, ProfileOnATrialOpensATraceOfItsCalls) {
  study::tune(library, {.task = parse_task_text("matmul m=16 n=16 k=16"), .budget = {.trials = 2}});
  open();
  ASSERT_TRUE(settles());
  click("Profile");
  ASSERT_TRUE(driver::eventually([&] { return text("Trace").starts_with("ridgeline-"); }));
  int samples = 0;
  const trace::Trace& trace = chart().scene().trace;
  trace.for_each(
      [&](const trace::Track&, const trace::Event& event) { samples += trace.text(event.name) == "Sample"; });
  EXPECT_EQ(samples, 20);
}

TEST_F(TimelineTest, SeveralFilesShareOneTimelineAndACancelledReadingLeavesIt) {
  const std::filesystem::path other = folder.path() / "rank1.json";
  write_file(other, pytorch_trace);
  open_trace();
  window->open_files({file, other});
  ASSERT_TRUE(settles());
  EXPECT_EQ(text("Trace"), "step.json and 1 more");
  EXPECT_EQ(chart().scene().trace.events(), 10);
  window->open_files({other});
  driver::find<QPushButton>(*window, "Cancel").click();
  ASSERT_TRUE(settles());
  EXPECT_EQ(chart().scene().trace.events(), 10);
}

TEST_F(TimelineTest, AStudysTimelineSharesTheSelection) {
  std::vector<Trial> trials = samples::small_trials();
  for (Trial& trial : trials) {
    trial.phases = {.build_s = 100e-6};
    trial.wall_s = 100e-6 * static_cast<double>(trial.number);
  }
  samples::store_small_study(library);
  open({.view = "phases"});
  const store::Study study = selection().study();
  selection().replace(study);
  selection().extend(study, trials);
  ASSERT_TRUE(settles());
  selection().pick(2);
  const Scene& scene = chart().scene();
  ASSERT_EQ(scene.selected.size(), 1);
  EXPECT_EQ(scene.trace.text(event_at(scene.trace, scene.selected[0]).name), "#2");
  click_at(point(0, 350));
  EXPECT_EQ(selection().picked()->number, 4);
  selection().set_filter(parse_filter("mr=4", study));
  EXPECT_EQ(scene.matches->count, 2);
}

} // namespace
} // namespace ridgeline::widgets
