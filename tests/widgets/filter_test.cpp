#include "widgets/state/filter.h"

#include "core/base/error.h"
#include "tests/widgets/support/sample_study.h"

#include <gmock/gmock.h>

namespace ridgeline::widgets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::int64_t> passing(const char* text) {
  const Filter filter = parse_filter(text, samples::small_study());
  std::vector<std::int64_t> numbers;
  for (const Trial& trial : samples::small_trials()) {
    if (filter.passes(trial)) {
      numbers.push_back(trial.number);
    }
  }
  return numbers;
}

TEST(Filter, WithNoWordsPassesEverything) {
  EXPECT_THAT(passing("  "), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Filter, ComparesKnobs) {
  EXPECT_THAT(passing("mr=2,8"), ElementsAre(1, 3, 4, 6));
  EXPECT_THAT(passing("order!=mn"), ElementsAre(4, 5, 6));
  EXPECT_THAT(passing("mr>4"), ElementsAre(3, 6));
  EXPECT_THAT(passing("mr >= 4 mr<8 nr=32"), ElementsAre(5));
}

TEST(Filter, BoundsOnSpeedHideFailures) {
  EXPECT_THAT(passing("gflops>90"), ElementsAre(2, 5));
  EXPECT_THAT(passing("gflops<90"), ElementsAre(1, 4));
  EXPECT_THAT(passing("time<=20ms"), ElementsAre(2, 5));
  EXPECT_THAT(passing("time<20ms"), ElementsAre(5));
}

TEST(Filter, NamesStatuses) {
  EXPECT_THAT(passing("failed"), ElementsAre(3, 6));
  EXPECT_THAT(passing("wrong_answer"), ElementsAre(6));
  EXPECT_THAT(passing("status!=ok,run_error"), ElementsAre(6));
}

TEST(Filter, SaysWhatIsWrong) {
  for (const auto& [text, message] : {std::pair("mrr=2", "did you mean 'mr'"),
                                      {"faild", "did you mean 'failed'"},
                                      {"mr", "compare 'mr' with a value"},
                                      {"mr>", "a value after it"},
                                      {"mr=>2", "compare with one of"},
                                      {"mr>two", "'two' is not a number"},
                                      {"order<3", "'order' is not a number"},
                                      {"time<3", "needs a unit"},
                                      {"gflops=3", "with < or >"}}) {
    EXPECT_THAT([words = text] { passing(words); }, testing::ThrowsMessage<InputError>(HasSubstr(message)))
        << text;
  }
}

} // namespace
} // namespace ridgeline::widgets
