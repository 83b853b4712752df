#include "core/task/task_list.h"

#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/task/operators/catalogue.h"
#include "core/task/task.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::input_error;

std::vector<std::string> texts_of(const std::vector<ListedTask>& tasks) {
  std::vector<std::string> texts;
  for (const ListedTask& task : tasks) {
    texts.push_back((task.option.empty() ? "" : task.option + " " + task.formula + " ") +
                    join(task.words, " "));
  }
  return texts;
}

std::vector<std::string> expanded(const std::string& line) {
  return texts_of(expand_lists({.words = split(line, ' ')}));
}

TEST(TaskLists, GiveEveryCombinationWithTheLastKeyTurningFastest) {
  EXPECT_THAT(expanded("matmul m=8,16 n=4 dtype=f16,bf16"),
              ElementsAre("matmul m=8 n=4 dtype=f16", "matmul m=8 n=4 dtype=bf16",
                          "matmul m=16 n=4 dtype=f16", "matmul m=16 n=4 dtype=bf16"));
}

TEST(TaskLists, LeaveTheCommasOfOneValueAlone) {
  EXPECT_THAT(expanded("conv2d stride=2,1/1 const=X,W"),
              ElementsAre("conv2d stride=2,1 const=X,W", "conv2d stride=1 const=X,W"));
  EXPECT_THAT(expanded("./a,b.c n=max(1,2),3 s='x,y'"),
              ElementsAre("./a,b.c n=max(1,2) s='x,y'", "./a,b.c n=3 s='x,y'"));
  EXPECT_THAT(expanded("bandwidth bx=1,2"), ElementsAre("bandwidth bx=1,2"));
  EXPECT_THAT(texts_of(expand_lists({{"pad=2,3", "X=4,5"}, "--expr", "Y[pad]=X[pad,0]"})),
              ElementsAre("--expr Y[pad]=X[pad,0] pad=2 X=4,5", "--expr Y[pad]=X[pad,0] pad=3 X=4,5"));
}

TEST(TaskLists, NeverSplitAValueThatAnOperatorTakesWhole) {
  int taken = 0;
  for (const Operator& op : catalogue()) {
    for (const Key& key : op.keys) {
      for (const char* value : {"1,1", "1,1,1"}) {
        std::vector<std::string> words{op.name, key.name + "=" + value};
        for (const Key& other : op.keys) {
          if (other.name != key.name && other.fallback.empty()) {
            words.push_back(other.name + "=" + other.example);
          }
        }
        if (input_error([&] { return parse_task(words); }) == "no error") {
          ++taken;
          EXPECT_EQ(expand_lists({words}).size(), 1) << join(words, " ");
        }
      }
    }
  }
  EXPECT_GE(taken, 3);
}

TEST(TaskLists, RefuseGapsGroupedDigitsAndTooManyTasks) {
  EXPECT_EQ(input_error([] { return expanded("matmul m=8,,16"); }), "m=8,,16 has an empty value in its list");
  EXPECT_THAT(input_error([] { return expanded("matmul m=1,024"); }), HasSubstr("with no comma"));
  const std::string ten = "=1,2,3,4,5,6,7,8,9,10";
  EXPECT_THAT(input_error([&] {
                return expanded("matmul a" + ten + " b" + ten + " c" + ten + " d" + ten + " e=1,2");
              }),
              HasSubstr("over 10,000 tasks"));
}

class TaskTable : public ::testing::Test {
protected:
  std::vector<ListedTask> read(const std::string& text, const std::vector<std::string>& defaults = {}) {
    write_file(path, text);
    return read_task_table(path, defaults);
  }
  std::string error(const std::string& text) {
    return input_error([&] { return read(text); });
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "tasks";
};

TEST_F(TaskTable, HasATaskInEachRowAndLeavesOutEmptyCells) {
  const auto tasks = read("name,op,m,stride\n\"a \"\"b\"\",\nc\",matmul,8,\n\n# remark\n,conv2d,,\"2,1\"");
  EXPECT_THAT(texts_of(tasks), ElementsAre("matmul m=8", "conv2d stride=2,1"));
  EXPECT_EQ(tasks[0].name, "a \"b\",\nc");
  EXPECT_EQ(tasks[1].place, path.string() + ", line 6");
  EXPECT_TRUE(is_task_table(path));
}

TEST_F(TaskTable, IsReadAsSpreadsheetsSaveIt) {
  for (const char* text :
       {"\xef\xbb\xbfop,m\r\nmatmul,8\r\n", "Op;M;\nmatmul;8;\n;;\n", "op\tm\rmatmul\t8\r",
        "op,m,notes\nmatmul,8.0,slow\n", "op,Remarks,m,comment,description\nmatmul,too slow,8,x,y\n",
        "My layers,\n\n op , m\n \"matmul\" , 8 \n"}) {
    EXPECT_THAT(texts_of(read(text)), ElementsAre("matmul m=8")) << text;
  }
}

TEST_F(TaskTable, TakesWholeTasksExpressionsAndFilesBesideIt) {
  write_file(folder.path() / "k.c", "");
  EXPECT_THAT(texts_of(read("task,expr,N\nmatmul m=8,,\n--expr 'Y[N]=X[N]',,4\n,Y[N]=X[N],5\nk.c,,6\n")),
              ElementsAre("matmul m=8", "--expr Y[N]=X[N] N=4", "--expr Y[N]=X[N] N=5",
                          (folder.path() / "k.c N=6").string()));
}

TEST_F(TaskTable, DefaultsFillOnlyTheGapsAndOnlyTheyAreLists) {
  EXPECT_THAT(texts_of(read("op,m,dtype\nmatmul,\"1,024\",\nmatmul,8,f64\n", {"dtype=f16,bf16"})),
              ElementsAre("matmul m=1,024 dtype=f16", "matmul m=1,024 dtype=bf16", "matmul m=8 dtype=f64"));
}

TEST_F(TaskTable, FaultsNameTheirLine) {
  EXPECT_THAT(error("op,stride\nconv2d,2,1\n"),
              HasSubstr("line 2: '1' is in column 3, which has no heading"));
  EXPECT_THAT(error("op,m\nmatmul,8\n,8\n"), HasSubstr("line 3: it names no operator"));
  EXPECT_THAT(error("op,m\nmatmul,\"8\n"), HasSubstr("line 2: a quote is not closed"));
  EXPECT_THAT(error("op,task\nmatmul,dense\n"), HasSubstr("line 2: only one of"));
  EXPECT_THAT(error("op,m\n"), HasSubstr("no task under them"));
  EXPECT_THAT(error("m,n\n1,2\n"), HasSubstr("has no heading op"));
  EXPECT_FALSE(is_task_table(path));
}

} // namespace
} // namespace ridgeline
