#include "core/tuner/study/transfer/transfer.h"

#include "core/tuner/search/history.h"
#include "core/tuner/search/models/boosting.h"
#include "core/tuner/search/models/feature_sets.h"
#include "core/tuner/study/study.h"
#include "core/tuner/study/transfer/similar_studies.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ridgeline::study {
namespace {

constexpr std::size_t max_examples = 400; // From each study. It bounds the wait before the first trial.
constexpr std::size_t max_carried = 40;   // Of each study's best configs.
constexpr std::size_t recorded_starts = 6;
constexpr std::size_t recorded_gap = 3; // Knobs in which those starts differ from each other.
const search::Boosting boosting{.trees = 40, .depth = 5, .learning_rate = 0.2, .column_share = 0.7};

// A study's trials, best first, with -log(time) as their scores. It has one at least.
struct Lesson {
  store::Study source;
  std::vector<Config> configs;
  std::vector<double> scores;
};

std::vector<Lesson> lessons_for(store::Library& library, const store::Study& study) {
  std::vector<Lesson> lessons;
  for (store::Study& source : find_similar_studies(library.studies(), study)) {
    search::History history;
    library.for_each_trial(source.id, [&](const Trial& trial) { history.add(trial); });
    if (history.ok() > 0) {
      const search::History::Sample sample = history.sample(max_examples, 0.97);
      Lesson& lesson = lessons.emplace_back(Lesson{.source = std::move(source), .scores = sample.scores});
      std::ranges::transform(sample.configs, std::back_inserter(lesson.configs),
                             [](const Config* config) { return *config; });
    }
  }
  return lessons;
}

std::size_t differences(const Config& a, const Config& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus(), std::not_equal_to());
}

// In order, up to `count` configs that each differ from the others in `gap` knobs or more.
std::vector<Config> spread(const std::vector<Config>& ranked, std::size_t count, std::size_t gap) {
  std::vector<Config> chosen;
  for (const Config& config : ranked) {
    if (chosen.size() < count &&
        std::ranges::all_of(chosen, [&](const Config& other) { return differences(config, other) >= gap; })) {
      chosen.push_back(config);
    }
  }
  return chosen;
}

// The valid configs nearest to a lesson's best, in its order.
std::vector<Config> carry_best(const Lesson& lesson, const Space& space, const Config& base,
                               std::size_t count) {
  std::vector<Config> configs;
  for (std::size_t i = 0; i < std::min(count, lesson.configs.size()); ++i) {
    if (auto config = space.repair(carry_over(lesson.source.knobs, lesson.configs[i], space.knobs(), base))) {
      configs.push_back(std::move(*config));
    }
  }
  return configs;
}

// The same kernel elsewhere: trees learn its score from its knobs, and its best configs are tried first.
void learn_by_knobs(const std::vector<Lesson>& lessons, measure::Problem& problem) {
  const Space& space = problem.space;
  const Config base(space.knobs().size());
  const FeatureSet features = search::knob_features(space.knobs());
  search::Examples examples;
  std::vector<std::vector<Config>> bests;
  for (const Lesson& lesson : lessons) {
    for (std::size_t i = 0; i < lesson.configs.size(); ++i) {
      examples.rows.push_back(
          features.of(carry_over(lesson.source.knobs, lesson.configs[i], space.knobs(), base)));
      examples.labels.push_back(static_cast<float>(std::exp(lesson.scores[i] - lesson.scores.front())));
    }
    bests.push_back(spread(carry_best(lesson, space, base, max_examples), recorded_starts, recorded_gap));
  }
  std::vector<Config> seed_configs;
  for (std::size_t rank = 0; rank < recorded_starts; ++rank) {
    for (const std::vector<Config>& best : bests) {
      if (rank < best.size()) {
        seed_configs.push_back(best[rank]);
      }
    }
  }
  problem.prior.seed_configs = spread(seed_configs, recorded_starts, 1);
  problem.prior.foreign = true;
  // Near the top, a share of the best speed moves as its log does. Strategies believe half of an estimate.
  problem.prior.estimate_s =
      [features, forest = std::make_shared<const search::Forest>(search::fit_forest(examples, boosting))](
          const Config& config) { return std::exp(-2 * forest->predict(features.of(config))); };
}

// Other shapes and operators: trees learn where the machine model errs, from features that every task has.
void learn_by_features(const std::vector<Lesson>& lessons, measure::Problem& problem) {
  Prior& prior = problem.prior;
  search::Examples examples;
  std::vector<Config> candidates = prior.seed_configs;
  for (const Lesson& lesson : lessons) {
    const Prior theirs = problem_of(lesson.source).prior;
    const FeatureSet features = search::joined(theirs.features);
    std::vector<double> errors;
    for (std::size_t i = 0; i < lesson.configs.size(); ++i) {
      examples.rows.push_back(features.of(lesson.configs[i]));
      errors.push_back(-lesson.scores[i] - std::log(theirs.estimate_s(lesson.configs[i])));
    }
    // Only the differences within a study say anything of a config.
    const double mean = std::reduce(errors.begin(), errors.end()) / static_cast<double>(errors.size());
    for (const double error : errors) {
      examples.labels.push_back(static_cast<float>(std::clamp(error - mean, -0.5, 0.5)));
    }
    const std::vector<Config> best =
        carry_best(lesson, problem.space, prior.seed_configs.front(), max_carried);
    candidates.insert(candidates.end(), best.begin(), best.end());
  }
  prior.estimate_s =
      [plain_s = prior.estimate_s, features = search::joined(prior.features),
       forest = std::make_shared<const search::Forest>(search::fit_forest(examples, boosting))](
          const Config& config) { return plain_s(config) * std::exp(forest->predict(features.of(config))); };
  std::vector<std::pair<double, Config>> ranked;
  for (const Config& config : candidates) {
    ranked.emplace_back(prior.estimate_s(config), config);
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, candidates.begin(), [](const auto& each) { return each.second; });
  std::vector<Config> seed_configs = spread(candidates, 8, 4);
  seed_configs.insert(seed_configs.end(), prior.seed_configs.begin(), prior.seed_configs.end());
  prior.seed_configs = spread(seed_configs, seed_configs.size(), 1);
}

} // namespace

void add_transfer(store::Library& library, const store::Study& study, measure::Problem& problem) {
  if (const std::vector<Lesson> lessons = lessons_for(library, study); !lessons.empty()) {
    (study.recorded ? learn_by_knobs : learn_by_features)(lessons, problem);
  }
}

} // namespace ridgeline::study
