// Patterns, random and from Matrix Market files. tests/cli/operators_test.py has the .npz files, which NumPy
// writes.
#include "core/base/files/file.h"
#include "core/task/task.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Sparse : public ::testing::Test {
protected:
  Task read(const std::string& content, const std::string& keys = "") {
    write_file(path, content);
    return parse_task_text("bsr_dense m=2 'matrix=" + path.string() + "' " + keys);
  }
  static const tensor::Pattern& pattern_of(const Task& task) { return *task.program().tensors.at(1).pattern; }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "my matrix";
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
};

TEST_F(Sparse, ARandomPatternHasItsDensityAndCountsOnlyThatWork) {
  const std::string text = "bsr_dense m=3 n=64 k=40 block=16x2 density=0.25";
  const Task task = parse_task_text(text);
  EXPECT_EQ(pattern_of(task).places.size(), 20U);
  EXPECT_DOUBLE_EQ(task.program().flops(), 2 * 3 * 20 * 32);
  EXPECT_EQ(pattern_of(parse_task_text(task.text)).places, pattern_of(task).places);
  EXPECT_NE(pattern_of(parse_task_text(text + " seed=1")).places, pattern_of(task).places);
}

TEST_F(Sparse, EntriesFallIntoBlocks) {
  const std::string content = banner + "% A comment\n\n4 6 4\n4 6 1\n1\t3  -2e3\r\n3 5 0\n4 1 7";
  const Task single = read(content);
  EXPECT_THAT(pattern_of(single).starts, ElementsAre(0, 1, 1, 2, 4));
  EXPECT_THAT(pattern_of(single).places, ElementsAre(2, 4, 0, 5));
  const Task blocked = read(content, "block=2x2");
  EXPECT_THAT(pattern_of(blocked).starts, ElementsAre(0, 1, 3));
  EXPECT_THAT(pattern_of(blocked).places, ElementsAre(1, 0, 2));
}

TEST_F(Sparse, ASymmetricFileGivesBothHalves) {
  const Task task = read("%%MatrixMarket MATRIX Coordinate Pattern Symmetric\n3 3 2\n3 1\n2 2\n");
  EXPECT_THAT(pattern_of(task).places, ElementsAre(2, 1, 0));
}

TEST_F(Sparse, ATasksTextNoticesAChangedPattern) {
  const std::string text = read(banner + "2 2 1\n1 1 5\n").text;
  EXPECT_EQ(read(banner + "2 2 1\n1 1 6\n").text, text);
  EXPECT_EQ(parse_task_text(text).text, text);
  read(banner + "2 2 1\n1 2 5\n");
  EXPECT_THAT(testing::input_error([&] { return parse_task_text(text); }), HasSubstr("has changed"));
}

TEST_F(Sparse, ErrorsNameTheLine) {
  for (const auto& each : std::vector<std::pair<std::string, std::string>>{
           {"", "is neither a SciPy .npz file nor"},
           {"PK", "is cut short"},
           {"%%MatrixMarket matrix array real general\n", "line 1: the format is 'array'"},
           {"%%MatrixMarket matrix coordinate real symetric\n", "did you mean 'symmetric'?"},
           {banner + "2 2\n", "line 2: expected the counts"},
           {banner + "2 2 0\n", "has no entries"},
           {banner + "2 2 1\n0 1 1\n", "line 3: a row must be a whole number from 1 to 2, not '0'"},
           {banner + "2 2 1\n1 1\n", "line 3: expected 3 numbers, but found 2"},
           {banner + "2 2 2\n1 1 1\n", "ends after 1 of its 2 entries"},
           {banner + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries"}}) {
    EXPECT_THAT(testing::input_error([&] { return read(each.first); }), HasSubstr(each.second));
  }
  EXPECT_THAT(testing::input_error([&] { return read(banner + "2 2 1\n1 1 1\n", "n=3"); }),
              HasSubstr("n is 2 and not 3"));
}

} // namespace
} // namespace ridgeline
