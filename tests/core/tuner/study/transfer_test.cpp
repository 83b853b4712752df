#include "core/base/files/file.h"
#include "core/library/store/intake.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/transfer/similar_studies.h"
#include "core/tuner/study/transfer/transfer.h"

#include <gmock/gmock.h>

namespace ridgeline::study {
namespace {

using testing::ElementsAre;

const Target target{.isa = "avx2", .threads = 1};

store::Study study_of(const std::string& task, store::StudyId id = 0) {
  store::Study study;
  study.id = id;
  study.task = parse_task_text(task).text;
  study.device = "cpu";
  study.target = target;
  study.generator = measure::generator_version({}, {});
  study.knobs = measure::make_problem(parse_task_text(task), target).space.knobs();
  study.ok = 50;
  return study;
}

std::vector<store::StudyId> similar_ids(const std::vector<store::Study>& studies, const store::Study& study) {
  std::vector<store::StudyId> ids;
  std::ranges::transform(find_similar_studies(studies, study), std::back_inserter(ids), &store::Study::id);
  return ids;
}

TEST(SimilarStudy, NearerShapesComeFirstAndEachTaskOnce) {
  std::vector studies{study_of("conv2d ic=8 h=8 w=8 oc=8 kh=3 kw=3", 1), study_of("matmul m=16 n=16 k=16", 2),
                      study_of("matmul m=96 n=128 k=128", 3), study_of("matmul m=96 n=128 k=128", 4)};
  studies[3].ok = 90;
  EXPECT_THAT(similar_ids(studies, study_of("matmul m=128 n=128 k=128")), ElementsAre(4, 2, 1));
  EXPECT_THAT(similar_ids(studies, study_of("matmul m=128 n=128 k=128", 3)), ElementsAre(2, 1));
}

TEST(SimilarStudy, StudiesThatThisReleaseCannotReadTeachNothing) {
  std::vector studies(5, study_of("matmul m=64 n=64 k=64", 1));
  studies[0].generator += 1;
  studies[1].task = "an_operator_to_come n=4";
  studies[2].knobs.pop_back();
  studies[3].ok = 4;
  studies[4].id = 5;
  EXPECT_THAT(similar_ids(studies, study_of("matmul m=128 n=128 k=128")), ElementsAre(5));
}

TEST(SimilarStudy, AConfigCarriesOverByNameAndByNearestNumber) {
  const auto number = [](std::int64_t value) { return Value(value); };
  const std::vector<Knob> from{{"tile", {number(8), number(48)}}, {"order", {Value("mn"), Value("nm")}}};
  const std::vector<Knob> to{{"order", {Value("km"), Value("mk")}},
                             {"new", {number(0), number(1)}},
                             {"tile", {number(16), number(32), number(64)}}};
  EXPECT_THAT(carry_over(from, {1, 1}, to, {1, 1, 0}), ElementsAre(1, 1, 2));
}

TEST(Transfer, ANewShapeLearnsWhereTheMachineModelErrs) {
  // On this machine the knob `unroll` at its last value is half as fast again as the model thinks.
  const auto favoured = [](const std::vector<Knob>& knobs, const Config& config) {
    const auto knob = std::ranges::find(knobs, "unroll", &Knob::name);
    return config.at(knob - knobs.begin()) + 1 == knob->values.size();
  };
  const TemporaryFolder folder;
  store::Library library(folder.path() / "library.db");
  store::Study known = study_of("matmul m=256 n=256 k=256");
  const measure::Problem taught = problem_of(known);
  std::vector<Trial> trials;
  Random random(1);
  while (trials.size() < 300) {
    Trial& trial = trials.emplace_back(Trial{.number = std::ssize(trials) + 1, .status = Status::ok});
    trial.config = taught.space.sample(random).value();
    trial.time_s = taught.prior.estimate_s(trial.config) / (favoured(known.knobs, trial.config) ? 1.5 : 1);
  }
  known.state = store::State::done;
  known.fingerprint = "known";
  store::Intake intake(library);
  known.id = intake.add(known);
  for (const Trial& trial : trials) {
    intake.add_trial(known.id, trial);
  }
  known.trials = known.ok = std::ssize(trials);
  intake.finish(known);
  intake.commit();

  const store::Study study = study_of("matmul m=384 n=192 k=512");
  const measure::Problem cold = problem_of(study);
  measure::Problem warm = cold;
  add_transfer(library, study, warm);
  EXPECT_TRUE(favoured(study.knobs, warm.prior.seed_configs.at(0)));
  for (const Config& start : warm.prior.seed_configs) {
    EXPECT_TRUE(warm.space.valid(start));
  }
  std::array<std::vector<double>, 2> corrections;
  for (int i = 0; i < 100; ++i) {
    const Config config = warm.space.sample(random).value();
    corrections.at(favoured(study.knobs, config) ? 1 : 0)
        .push_back(warm.prior.estimate_s(config) / cold.prior.estimate_s(config));
  }
  EXPECT_LT(std::ranges::max(corrections[1]), std::ranges::min(corrections[0]));
}

} // namespace
} // namespace ridgeline::study
