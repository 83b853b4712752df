#include "core/base/files/file.h"
#include "core/tuner/search/models/model_file.h"
#include "tests/core/input_error.h"

#include <gmock/gmock.h>

namespace ridgeline::search {
namespace {

using ::testing::HasSubstr;

const CostModel model{.inputs = {{"knobs", {"a", "b=\"x\\\n"}}},
                      .loss = "rank",
                      .forest = {.base = 1, .trees = {{{1, 0.1F, 1, 2}, {.value = 0.25F}, {.value = -2}}}}};

TEST(ModelFile, ReadsBackWhatItWrote) {
  const CostModel read = read_model(MemoryFile(model_text(model)).path());
  EXPECT_EQ(read.inputs.at(0).columns, model.inputs[0].columns);
  EXPECT_EQ(read.forest.predict(std::vector{0.0F, 0.09F}), 1.25);
  EXPECT_EQ(read.forest.predict(std::vector{0.0F, 0.1F}), -1);
}

TEST(ModelFile, RefusesOtherFilesOtherVersionsAndTreesThatAreUnsafeToWalk) {
  const auto error = [](const std::string& old, const std::string& replacement) {
    std::string text = model_text(model);
    text.replace(text.find(old), old.size(), replacement);
    return testing::input_error([&] { return read_model(MemoryFile(text).path()); });
  };
  EXPECT_THAT(error("ridgeline-model", "other"), HasSubstr("is not a Ridgeline model"));
  EXPECT_THAT(error("\"format_version\":1", "\"format_version\":2"), HasSubstr("is a model of format 2"));
  for (const char* node : {"[2,0.1,1,2]", "[1,0.1,0,2]", "[1,0.1,1,3]", "[1,NaN,1,2]", "[1,0.1,1]"}) {
    EXPECT_THAT(error("[1,0.1,1,2]", node), HasSubstr("tree 1 cannot be read"));
  }
  EXPECT_THAT(error("\n]}", ""), HasSubstr("ends too soon"));
}

} // namespace
} // namespace ridgeline::search
