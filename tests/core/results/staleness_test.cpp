#include "core/device/measure/workers/toolchain.h"
#include "core/results/staleness.h"
#include "core/tuner/study/study.h"

#include <gmock/gmock.h>

namespace ridgeline::results {
namespace {

store::Study fresh_study() {
  const measure::DeviceInfo here = measure::cpu_device();
  return {.task = "matmul m=8 n=8 k=8 dtype=f32",
          .device = "cpu",
          .device_model = here.model,
          .generator = measure::generator_version({}, here.target),
          .toolchain = measure::toolchain_of({}, here)};
}

TEST(Staleness, ComesWithAnotherGeneratorOrCompiler) {
  store::Study study = fresh_study();
  EXPECT_EQ(Staleness().cause(study), "");
  study.toolchain = "LLVM 3.0";
  EXPECT_THAT(Staleness().cause(study), ::testing::StartsWith("LLVM 3.0 has given way to LLVM "));
  study.device_model = "another machine's CPU";
  EXPECT_EQ(Staleness().cause(study), "");
  study.generator = "cpu-0";
  EXPECT_THAT(Staleness().cause(study),
              ::testing::StartsWith("the code generator has gone from cpu-0 to cpu-"));
}

store::Study result(store::StudyId id, double created_unix_s, const char* strategy, double time_s) {
  return {.id = id,
          .created_unix_s = created_unix_s,
          .strategy = strategy,
          .best = store::Best{.time_s = time_s, .raced = true}};
}

TEST(BestStudies, AResultMeasuredAgainReplacesFasterOnesFromBeforeItAlone) {
  // The second was merged in later, but ran first.
  std::vector<store::Study> studies{result(1, 20, study::remeasuring, 3), result(2, 10, "auto", 1),
                                    result(3, 30, "auto", 4)};
  EXPECT_EQ(study::best_studies(studies).at(0).id, 1);
  studies.push_back(result(4, 40, "auto", 2));
  EXPECT_THAT(study::ranked_rivals(studies), ::testing::ElementsAre(::testing::ElementsAre(3, 1, 0, 2)));
}

TEST(BestStudies, ASlowerSearchWithNewerToolsDoesNotLeadButIsKept) {
  for (std::string store::Study::* tool : {&store::Study::generator, &store::Study::toolchain}) {
    std::vector<store::Study> studies{result(1, 1, "auto", 1), result(2, 2, "auto", 2),
                                      result(3, 3, "auto", 8), result(4, 4, "auto", 9)};
    for (store::Study& study : studies) {
      study.*tool = study.id < 3 ? "old" : "new";
    }
    EXPECT_EQ(study::best_studies(studies).at(0).id, 1);
    EXPECT_THAT(study::results_worth_keeping(studies), ::testing::ElementsAre(0, 2));
  }
}

TEST(BestStudies, AFigureWithNoRaceLeadsOnlyByAWideMarginAndIsKeptOtherwise) {
  std::vector<store::Study> studies{result(1, 1, "auto", 9), result(2, 2, "auto", 10)};
  studies[0].best->raced = false;
  EXPECT_EQ(study::best_studies(studies).at(0).id, 2);
  EXPECT_THAT(study::results_worth_keeping(studies), ::testing::ElementsAre(0, 1));
  studies[0].best->time_s = 5;
  EXPECT_EQ(study::best_studies(studies).at(0).id, 1);
}

} // namespace
} // namespace ridgeline::results
