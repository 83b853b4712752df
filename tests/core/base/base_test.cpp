#include "core/base/files/file.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline {
namespace {

using ::testing::HasSubstr;

TEST(Units, KeepThreeSignificantDigits) {
  EXPECT_EQ(format_number(0.012345), "0.0123");
  EXPECT_EQ(format_number(9.996), "10.0");
  EXPECT_EQ(format_number(99.97), "100");
  EXPECT_EQ(format_number(13638.2), "13,638");
  EXPECT_EQ(format_count(-123456), "-123,456");
  EXPECT_EQ(format_time(0.00929), "9.29 ms");
  EXPECT_EQ(format_time(0.0009999), "1.00 ms");
  EXPECT_EQ(format_bytes(1310720), "1.25 MiB");
  EXPECT_EQ(format_clock(3723), "1:02:03");
}

TEST(Text, QuotedWordsSurviveARealShellAndOurOwnSplitter) {
  for (const std::string word :
       {"plain", "", "two words", "it's", "$(echo x) `y` \\ \"z\"", "a;b*", "größe"}) {
    EXPECT_EQ(run_tool({"sh", "-c", "printf %s " + shell_quote(word)}), word);
    EXPECT_THAT(shell_split("x " + shell_quote(word)), ::testing::ElementsAre("x", word));
  }
}

TEST(Text, IntegersMustBeWholeAndFit) {
  EXPECT_EQ(parse_integer("-12"), -12);
  for (const char* text : {"", "1.5", "1e3", "12x", "99999999999999999999"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Text, OnlyANearNameIsSuggested) {
  EXPECT_THAT(unknown_name("operator", "matmal", {"dense", "matmul"}), HasSubstr("did you mean 'matmul'?"));
  EXPECT_EQ(unknown_name("operator", "fft", {"dense", "matmul"}),
            "unknown operator 'fft'; known: dense, matmul");
}

TEST(Files, AreWrittenThroughLinksAndFailWithTheirPath) {
  const TemporaryFolder folder;
  write_file(folder.path() / "real", "old");
  std::filesystem::create_symlink("real", folder.path() / "link");
  write_file(folder.path() / "link", std::string("a\0b", 3));
  EXPECT_EQ(read_file(folder.path() / "real"), std::string("a\0b", 3));
  EXPECT_THAT(testing::input_error([&] { write_file(folder.path() / "no/such", ""); }),
              HasSubstr("no/such: No such file"));
}

TEST(Tools, FailWithTheirOutputAndStatus) {
  EXPECT_THAT([] { run_tool({"sh", "-c", "echo broken >&2; exit 3"}); },
              ::testing::ThrowsMessage<WorkError>("sh exited with status 3: broken"));
  EXPECT_THAT([] { run_tool({"no-such-tool"}); },
              ::testing::ThrowsMessage<WorkError>(HasSubstr("cannot start no-such-tool")));
}

TEST(Processes, GetTheirChangesToTheEnvironment) {
  const std::vector<std::string> command{"/bin/sh", "-c", "test \"$A\" = 1 && test -z \"$HOME\""};
  EXPECT_EQ(Process({.command = command, .environment = {"A=1", "HOME"}}).wait(), 0);
  EXPECT_EQ(Process({.command = command, .environment = {"A=1", "HOME=x"}}).wait(), 1);
}

} // namespace
} // namespace ridgeline
