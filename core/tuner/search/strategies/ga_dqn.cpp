#include "core/tuner/search/strategies/ga_dqn.h"

#include "core/tuner/search/models/q_learner.h"
#include "core/tuner/search/strategies/ga.h"

#include <algorithm>
#include <unordered_map>

namespace ridgeline::search {
namespace {

// The choices that made a child, kept until its result says what they were worth.
struct Birth {
  Config mate;
  double parent_speed = 0; // The faster parent's.
  Transition cut;
  std::vector<Transition> mutations;
};

class GuidedGenetic final : public Genetic {
public:
  GuidedGenetic(const Space& space, const Prior& prior, std::uint64_t seed, const Options& options)
      : Genetic(space, prior, seed, options, "one-point"), reward_(options.text("reward")),
        cutter_(2 * std::max<std::size_t>(free_.size(), 1), std::max<std::size_t>(free_.size(), 2) - 1,
                options, random_),
        mutator_(std::max<std::size_t>(free_.size(), 1), std::max<std::size_t>(free_.size(), 1), options,
                 random_) {}

private:
  std::optional<Config> choose() override {
    std::optional<Config> child = Genetic::choose();
    if (child) {
      births_[*child] = std::move(attempt_);
    }
    return child;
  }

  Config cross(const Scored& first, const Scored& second) override {
    attempt_ = {.mate = second.config,
                .parent_speed = std::max(first.speed, second.speed),
                .cut = {.state = state_of({&first.config, &second.config})}};
    attempt_.cut.action = cutter_.act(attempt_.cut.state, random_);
    return splice(first.config, second.config, 1 + attempt_.cut.action);
  }

  std::size_t pick_mutation(const Config& child) override {
    Transition& mutation = attempt_.mutations.emplace_back();
    mutation.state = state_of({&child});
    mutation.action = mutator_.act(mutation.state, random_);
    return mutation.action;
  }

  void learn(const Scored& result) override {
    if (auto entry = births_.extract(result.config)) {
      Birth& birth = entry.mapped();
      birth.cut.reward = reward_of(result.speed, birth.parent_speed);
      birth.cut.next_state = state_of({&result.config, &birth.mate});
      for (Transition& mutation : birth.mutations) {
        mutation.reward = birth.cut.reward;
        mutation.next_state = state_of({&result.config});
        mutator_.remember(std::move(mutation), random_);
      }
      cutter_.remember(std::move(birth.cut), random_);
    }
    best_speed_ = std::max(best_speed_, result.speed);
    Genetic::learn(result);
  }

  [[nodiscard]] double reward_of(double speed, double parent_speed) const {
    if (reward_ == "speed") {
      return std::min(speed / best_speed_, 2.0);
    }
    return reward_ == "gain" ? std::min(speed / parent_speed - 1, 1.0) : speed > best_speed_ ? 1 : 0;
  }

  // Each free knob's position, from -1 to 1.
  [[nodiscard]] std::vector<double> state_of(std::initializer_list<const Config*> configs) const {
    std::vector<double> state;
    for (const Config* config : configs) {
      for (const std::size_t knob : free_) {
        state.push_back(2.0 * (*config)[knob] / static_cast<double>(space_.knobs()[knob].values.size() - 1) -
                        1);
      }
    }
    return state;
  }

  const std::string reward_;
  QLearner cutter_;
  QLearner mutator_;
  Birth attempt_;
  std::unordered_map<Config, Birth, ConfigHash> births_; // Of the children that are still running.
  double best_speed_ = 0;
};

} // namespace

std::vector<OptionSpec> ga_dqn_options() {
  std::vector<OptionSpec> options = breeding_options();
  std::ranges::copy(q_options(), std::back_inserter(options));
  options.push_back(
      {.name = "reward",
       .kind = OptionSpec::Kind::choice,
       .fallback = "gain",
       .help = "A child's gain on its faster parent, its speed over the best, or 1 for a record",
       .choices = {"gain", "speed", "record"}});
  return options;
}

std::unique_ptr<Strategy> make_ga_dqn(const Space& space, const Prior& prior, std::uint64_t seed,
                                      const Options& options) {
  return std::make_unique<GuidedGenetic>(space, prior, seed, options);
}

} // namespace ridgeline::search
