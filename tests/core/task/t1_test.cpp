#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/task/user_kernel/t1/t1.h"
#include "tests/core/input_error.h"
#include "tests/core/library/importers/shared_data.h"

#include <gmock/gmock.h>

#include <regex>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class T1Test : public ::testing::Test {
protected:
  // The knobs are on line 2, and the conditions on line 3.
  Space read(const std::string& knobs, const std::string& conditions = "") {
    write_file(path, "{\"General\": {}, \"ConfigurationSpace\": {\n\"TuningParameters\": [" + knobs +
                         "],\n\"Conditions\": [" + conditions + "]}}");
    EXPECT_TRUE(is_t1(path));
    return read_t1_space(path);
  }
  std::string error(const std::string& knobs, const std::string& conditions = "") {
    return testing::input_error([&] { return read(knobs, conditions); });
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "problem.json";
};

TEST_F(T1Test, ReadsValuesAsAFormulaOrAListAndNamesFromTheExpression) {
  const Space space = read(R"({"Name": "x", "Values": "[8, 2.0] + [2**i for i in range(3)]", "Default": [99]},
                              {"Name": "order", "Values": ["yx", "xy"]})",
                           R"({"Parameters": ["x"], "Expression": "x >= 4 or order == 'xy'"})");
  EXPECT_THAT(value_names(space.knobs().at(0)), ElementsAre("1", "2", "4", "8"));
  EXPECT_THAT(value_names(space.knobs().at(1)), ElementsAre("yx", "xy"));
  EXPECT_EQ(space.size().count, 6);
}

TEST_F(T1Test, AFaultNamesTheFileAndTheLine) {
  const std::string x = R"({"Name": "x", "Values": "[1, 2]"})";
  EXPECT_THAT(error(x, R"({"Expression": "x < y"})"),
              HasSubstr("problem.json, line 3, \"Expression\", column 5: unknown name 'y'"));
  EXPECT_THAT(error(x, R"({"Expression": "x > 2"})"),
              HasSubstr("line 3, \"Expression\", column 1: the space is empty"));
  EXPECT_THAT(error(x, "{}"), HasSubstr("line 3: \"Expression\" is missing"));
  EXPECT_THAT(error(x + "," + x), HasSubstr("line 2: each knob needs a name of its own"));
  EXPECT_THAT(error(R"({"Name": "x", "Values": "[]"})"), HasSubstr("line 2: the knob 'x' has no values"));
  EXPECT_THAT(error(R"({"Name": "x", "Values": [NaN]})"), HasSubstr("line 2: a value must be a finite"));
  EXPECT_THAT(error(R"({"Name": 4})"), HasSubstr("line 2: \"Name\" must be a text"));
  EXPECT_THAT(error(""), HasSubstr("line 2: \"TuningParameters\" is empty"));
}

TEST_F(T1Test, RealFilesHaveTheirKnownSizesAlsoWithConditionsInParentheses) {
  const std::filesystem::path spaces = importers::shared_data() / "spaces";
  if (!exists(spaces)) {
    GTEST_SKIP() << "there is no " << spaces << "; RIDGELINE_DATA names the folder that holds it";
  }
  int files = 0;
  for (const std::string& line : split(read_file(spaces / "t1/ANSWERS.tsv"), '\n')) {
    if (const std::vector<std::string> cells = split(line, '\t'); line.starts_with("t1/")) {
      write_file(path, std::regex_replace(read_file(spaces / cells[0]),
                                          std::regex(R"#(("Expression": ")([^"]*))#"), "$1($2)"));
      for (const std::filesystem::path& file : {spaces / cells[0], path}) {
        const SpaceSize size = read_t1_space(file).size();
        EXPECT_TRUE(size.exact) << cells[0];
        EXPECT_EQ(size.count, std::stod(cells.at(4))) << cells[0];
      }
      ++files;
    }
  }
  EXPECT_GT(files, 0);
}

} // namespace
} // namespace ridgeline
