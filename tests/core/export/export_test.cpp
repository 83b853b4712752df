// Exported libraries are compiled and called in tests/cli/export/export_test.py.
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "core/export/data/csv.h"
#include "core/export/export.h"
#include "core/export/names.h"
#include "core/library/store/sqlite/sqlite.h"

#include <gmock/gmock.h>

namespace ridgeline::exporting {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A study whose knobs and generator no release has.
class OldStudy : public testing::Test {
protected:
  store::Library open() const {
    store::Database(folder.path() / "old.db").execute(read_file(OLD_LIBRARY));
    return store::Library(folder.path() / "old.db");
  }
  std::string text(const char* format, std::optional<std::int64_t> trial = std::nullopt) {
    return export_text(library, {.study = 1, .format = format, .trial = trial});
  }

  TemporaryFolder folder;
  store::Library library = open();
};

TEST_F(OldStudy, ExportsItsTrialsAsCsv) {
  EXPECT_THAT(split(text("csv"), '\n'),
              testing::ElementsAre("number,status,time_s,ci_s,gflops,wall_s,mr,pack,cause",
                                   testing::MatchesRegex("1,ok,0.375,0.125,2.730666[67]*e-06,1.5,4,both,"),
                                   R"(2,run_timeout,,,,11.6,2,none,"'=no end, after ""10 s""")", ""));
}

TEST_F(OldStudy, ExportsItsTrialsAsJson) {
  EXPECT_THAT(text("json"),
              HasSubstr(R"("best":{"config":{"mr":4,"pack":"both"},"time_s":0.375,"ci_s":0.125,)"));
  EXPECT_THAT(text("json"), HasSubstr(R"({"number":2,"status":"run_timeout","config":{"mr":2,"pack":"none"},)"
                                      R"("time_s":null,"gflops":null,"wall_s":11.6,)"));
}

TEST_F(OldStudy, ExportsItsStoredKernelButCannotRebuildAnother) {
  EXPECT_EQ(text("llvm"), "ret void");
  EXPECT_EQ(text("llvm", 1), "ret void");
  EXPECT_THAT([&] { text("llvm", 2); }, ThrowsMessage<InputError>(HasSubstr("cannot build trial 2 again")));
  EXPECT_THAT([&] { text("llvm", 3); }, ThrowsMessage<InputError>(HasSubstr("has no trial 3")));
}

TEST_F(OldStudy, MakesNoLibraryOfAFailedTrial) {
  const Order order{.study = 1, .format = "lib", .path = folder.path() / "out", .trial = 2};
  EXPECT_THAT([&] { export_study(library, order); },
              ThrowsMessage<InputError>(HasSubstr("ended in run_timeout")));
  EXPECT_FALSE(std::filesystem::exists(order.path));
}

TEST_F(OldStudy, NeverOverwritesTheLibrary) {
  const Order order{.study = 1, .format = "csv", .path = folder.path() / "." / "old.db"};
  EXPECT_THAT([&] { export_study(library, order); },
              ThrowsMessage<InputError>(HasSubstr("the library itself")));
}

TEST(Csv, NoCellBecomesAFormula) {
  EXPECT_EQ(csv_text("plain"), "plain");
  EXPECT_EQ(csv_text(""), "");
  EXPECT_EQ(csv_text("@SUM(A1)"), "'@SUM(A1)");
  EXPECT_EQ(csv_text(" -1+2"), "' -1+2");
  EXPECT_EQ(csv_text("a;=1"), "\"a;=1\"");
}

TEST(Names, RefusesWhatCannotBeATypeALibraryAndAModule) {
  for (const char* name :
       {"", "2d", "a-b", "../x", "_x", "int", "class", "lambda", "pthread", "m", "numpy"}) {
    EXPECT_THAT([&] { check_export_name(name); },
                ThrowsMessage<InputError>(HasSubstr("cannot name a library")));
  }
  EXPECT_NO_THROW(check_export_name("Gemm_2"));
}

TEST(Names, ChangesOnlyParametersThatACompilerMightMisread) {
  EXPECT_EQ(parameter_name("A"), "A");
  EXPECT_EQ(parameter_name("Bias"), "Bias");
  EXPECT_EQ(parameter_name("new"), "new_");
  EXPECT_EQ(parameter_name("I"), "I_");
  EXPECT_EQ(parameter_name("BUFSIZ"), "BUFSIZ_");
}

TEST(Names, CommentsStayComments) {
  EXPECT_EQ(comment_text("a*/b/*c\nd\\"), "a* /b/ *c d ");
}

} // namespace
} // namespace ridgeline::exporting
