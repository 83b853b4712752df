#include "core/tuner/study/study.h"
#include "tests/gui/window_fixture.h"

#include <QHeaderView>
#include <QLineEdit>
#include <QTableView>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace ridgeline::widgets {
namespace {

using ::testing::HasSubstr;

class LibraryViewTest : public WindowTest {
protected:
  QAbstractItemModel& results() { return *driver::find<QTableView>(*window, "Results").model(); }
  bool lists(int count) {
    return driver::eventually([&] {
      return window->settled() && text("Count of results").starts_with(std::to_string(count) + " ");
    });
  }
  void tune(const std::string& task) {
    study::tune(library, {.task = parse_task_text(task), .budget = {.trials = 1}});
  }
};

TEST_F(LibraryViewTest, ADroppedLogLeadsToItsBestConvAndToTuningItHere) {
  std::string log;
  for (const auto& [channels, time_s] : {std::pair(8, 0.001), {16, 0.0001}, {24, 0.01}}) {
    log += fmt::format(R"({{"input": ["cuda", "conv2d_nchw.cuda", [["TENSOR", [1, {0}, 9, 9], "float32"], )"
                       R"(["TENSOR", [4, {0}, 3, 3], "float32"], 1, 1, 1, "float32"], {{}}], )"
                       R"("config": {{"entity": [["unroll", "ot", {0}]]}}, "result": [[{1}], 0, 1, 1]}})"
                       "\n",
                       channels, time_s);
  }
  write_file(folder.path() / "net.log", log);
  open();
  drop(folder.path() / "net.log");
  ASSERT_TRUE(driver::eventually([&] { return window->view()->accessibleName() == "Library"; }));
  ASSERT_TRUE(lists(3));
  const QHeaderView& headings = *driver::find<QTableView>(*window, "Results").horizontalHeader();
  QTest::mouseClick(headings.viewport(), Qt::LeftButton, {}, {headings.sectionViewportPosition(2) + 20, 10});
  click_row("Results", 0);
  EXPECT_EQ(text("Best config"), "unroll=16");
  click("Result: Tune this here");
  EXPECT_EQ(text("conv2d ic"), "16");
  EXPECT_EQ(text("conv2d pad"), "1");
}

TEST_F(LibraryViewTest, RenamesTagsDeletesAndUndoes) {
  tune("matmul m=8 n=8 k=8");
  tune("dense m=8 n=8 k=8");
  tune("dense m=8 n=8 k=8");
  open({.view = "library"});
  ASSERT_TRUE(lists(2));
  type("Search the results", "dense");
  ASSERT_TRUE(lists(1));
  click("Result: Delete");
  ASSERT_TRUE(lists(0));
  EXPECT_EQ(library.deleted().size(), 2);
  click("Undo delete");
  ASSERT_TRUE(lists(1));

  type("Search the results", "matmul");
  for (const auto& [name, words] : {std::pair("Name of the result", "<b>first</b>"), {"Tags", "b, a"}}) {
    type(name, words);
    Q_EMIT driver::find<QLineEdit>(*window, name).editingFinished();
  }
  ASSERT_TRUE(driver::eventually([&] { return results().index(0, 0).data() == "<b>first</b>"; }));
  ASSERT_TRUE(
      driver::eventually([&] { return library.study(1).tags == std::vector<std::string>{"a", "b"}; }));
}

TEST_F(LibraryViewTest, MeasuresAgainAndOffersTheNearestConfig) {
  tune("matmul m=8 n=8 k=8");
  open({.view = "library"});
  ASSERT_TRUE(lists(1));
  click("Result: Measure again");
  ASSERT_TRUE(driver::eventually([&] { return study::best_studies(library.studies()).front().id == 2; }));
  type("Search the results", "matmul m=16 n=8 k=8");
  ASSERT_TRUE(lists(0));
  EXPECT_THAT(text("Why there is no result"),
              HasSubstr("of matmul 8×8×8 f32, fitted to its shape. It is untested"));
  click("Measure this config");
  ASSERT_TRUE(reaches("done"));
  EXPECT_EQ(selection().study().task, "matmul m=16 n=8 k=8 dtype=f32");
}

TEST_F(LibraryViewTest, AStudyThatAnotherProcessDeletesLeavesTheWindow) {
  tune("matmul m=8 n=8 k=8");
  tune("dense m=8 n=8 k=8");
  open();
  ASSERT_EQ(selection().study().id, 2);
  library.remove({2});
  EXPECT_TRUE(driver::eventually([&] { return selection().study().id == 1; }));
}

} // namespace
} // namespace ridgeline::widgets
