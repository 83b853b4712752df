#include "core/tuner/search/strategies/xgb.h"

#include "core/tuner/search/models/boosting.h"
#include "core/tuner/search/models/climb.h"
#include "core/tuner/search/models/feature_sets.h"
#include "core/tuner/search/moves.h"
#include "core/tuner/search/stepwise.h"

#include <algorithm>
#include <deque>

namespace ridgeline::search {
namespace {

constexpr std::size_t max_examples = 512;
constexpr std::size_t examples_per_pick =
    24;                            // A fit costs in step with its examples, and so must last longer.
constexpr std::size_t chains = 12; // Half start at the best results, and half at random.

FeatureSet chosen_features(const std::string& name, const Space& space, const Prior& prior) {
  if (name != "all") {
    return find_features(name, space.knobs(), prior);
  }
  std::vector<FeatureSet> sets = prior.features;
  sets.push_back(knob_features(space.knobs()));
  return joined(std::move(sets));
}

class TreeSearch final : public Stepwise {
public:
  TreeSearch(const Space& space, const Prior& prior, std::uint64_t seed, const Options& options)
      : Stepwise(space, prior, seed), features_(chosen_features(options.text("features"), space, prior)),
        boosting_{.loss = options.text("loss"),
                  .trees = options.count("trees"),
                  .depth = options.count("depth"),
                  .learning_rate = options.real("learning-rate"),
                  .column_share = options.real("columns")},
        opening_(options.count("opening")), batch_(options.count("batch")), steps_(options.count("steps")),
        explore_(options.real("explore")) {
    load_xgboost();
  }

private:
  std::optional<Config> choose() override {
    if (untried_.removed() < opening_ || best_speed_ == 0 || uniform(random_) < explore_) {
      return std::nullopt;
    }
    std::erase_if(plan_, [&](const Config& config) { return !untried_.contains(config); });
    // Where the annealing finds little that is new, fitting again at once would find no more.
    if (plan_.empty() && untried_.removed() >= next_fit_) {
      make_plan();
    }
    return plan_.empty() ? std::nullopt : std::optional(plan_.front());
  }

  void learn(const Scored& result) override {
    results_.push_back(result);
    best_speed_ = std::max(best_speed_, result.speed);
  }

  // Fastest first: the best half of the bound, and an even spread of the rest.
  [[nodiscard]] std::vector<const Scored*> sample() const {
    std::vector<const Scored*> ranked(results_.size());
    std::ranges::transform(results_, ranked.begin(), [](const Scored& result) { return &result; });
    std::ranges::stable_sort(ranked, std::greater(), &Scored::speed);
    if (constexpr std::size_t half = max_examples / 2; ranked.size() > max_examples) {
      for (std::size_t i = 0; i < half; ++i) {
        ranked[half + i] = ranked[half + i * (ranked.size() - half) / half];
      }
      ranked.resize(max_examples);
    }
    return ranked;
  }

  void make_plan() {
    const std::vector<const Scored*> ranked = sample();
    Examples examples;
    for (const Scored* result : ranked) {
      examples.rows.push_back(features_.of(result->config));
      examples.labels.push_back(static_cast<float>(result->speed / best_speed_));
    }
    boosting_.seed = random_() >> 33;
    const Forest forest = fit_forest(examples, boosting_);

    Climb order{.score = [&](const Config& config) { return forest.predict(features_.of(config)); },
                .wanted = [&](const Config& config) { return untried_.contains(config); },
                .steps = steps_,
                .count = std::max(batch_, ranked.size() / examples_per_pick)};
    for (std::size_t chain = 0; chain < chains; ++chain) {
      const bool known = chain < std::min(chains / 2, ranked.size());
      if (std::optional<Config> origin = known ? ranked[chain]->config : space_.sample(random_)) {
        order.origins.push_back(std::move(*origin));
      }
    }
    std::ranges::move(climb(space_, order, random_), std::back_inserter(plan_));
    next_fit_ = untried_.removed() + order.count;
  }

  const FeatureSet features_;
  Boosting boosting_;
  const std::size_t opening_;
  const std::size_t batch_;
  const std::size_t steps_;
  const double explore_;
  std::vector<Scored> results_;
  double best_speed_ = 0;
  std::deque<Config> plan_; // The last fit's picks, best first.
  std::size_t next_fit_ = 0;
};

} // namespace

std::vector<OptionSpec> xgb_options() {
  using enum OptionSpec::Kind;
  return {
      {"loss", choice, "regression", "Learn the speeds, or only their order", 0, 0, {"regression", "rank"}},
      {"features",
       choice,
       "knobs",
       "Knob values, loop extents and strides, or bytes moved at each level",
       0,
       0,
       {"knobs", "loops", "bytes", "all"}},
      {"explore", real, "0.1", "The share of configs that are drawn at random", 0, 1},
      {"opening", integer, "16", "Trials before the first fit", 1, 100'000},
      {"batch", integer, "4", "The fewest configs picked from one fit", 1, 10'000},
      {"trees", integer, "30", "In the model", 1, 2000},
      {"depth", integer, "5", "Of a tree", 1, 16},
      {"learning-rate", real, "0.25", "The weight of each tree", 0.001, 1},
      {"columns", real, "0.6", "The share of the features that each tree may use", 0.01, 1},
      {"steps", integer, "80", "In each of the 12 annealing chains over the model", 1, 100'000}};
}

std::unique_ptr<Strategy> make_xgb(const Space& space, const Prior& prior, std::uint64_t seed,
                                   const Options& options) {
  return std::make_unique<TreeSearch>(space, prior, seed, options);
}

} // namespace ridgeline::search
