#include "core/tuner/search/strategies/anneal.h"

#include "core/tuner/search/moves.h"
#include "core/tuner/search/stepwise.h"

#include <cmath>
#include <unordered_map>

namespace ridgeline::search {
namespace {

constexpr int steps_per_reach = 40; // Steps over known ground before one more knob is changed at a time.
constexpr int max_reach = 4;

class Annealing final : public Stepwise {
public:
  Annealing(const Space& space, const Prior& prior, std::uint64_t seed, const Options& options)
      : Stepwise(space, prior, seed), free_(free_knobs(space)), opening_(options.count("opening")),
        start_temperature_(options.real("temperature")), cooling_(options.real("cooling")),
        patience_(options.count("patience")), temperature_(start_temperature_) {}

private:
  std::optional<Config> choose() override {
    if (free_.empty() || here_.speed == 0 || untried_.removed() < opens_until_) {
      return std::nullopt;
    }
    for (int step = 0; step < max_reach * steps_per_reach; ++step) {
      std::optional<Config> config = here_.config;
      for (int change = 0; config && change <= step / steps_per_reach; ++change) {
        config = turn(space_, std::move(*config), free_[random_() % free_.size()], random_);
      }
      if (config && untried_.contains(*config)) {
        return config;
      }
      if (const auto known = config ? speeds_.find(*config) : speeds_.end(); known != speeds_.end()) {
        consider({known->first, known->second}, temperature_);
      }
    }
    return std::nullopt;
  }

  void learn(const Scored& result) override {
    speeds_[result.config] = result.speed;
    // Results from outside a narrowed space would lead the walk nowhere.
    if (!space_.valid(result.config)) {
      return;
    }
    if (speeds_.size() <= opens_until_) {
      consider(result, 0);
    } else {
      consider(result, temperature_);
      temperature_ *= cooling_;
      ++stale_;
    }
    if (result.speed > peak_) {
      peak_ = result.speed;
      stale_ = 0;
    }
    if (stale_ >= patience_) {
      restart();
    }
  }

  // Metropolis's rule, on the logarithm of the time.
  void consider(const Scored& other, double temperature) {
    if (other.speed >= here_.speed || (other.speed > 0 && std::log(other.speed / here_.speed) >
                                                              temperature * std::log1p(-uniform(random_)))) {
      here_ = other;
    }
  }

  void restart() {
    here_ = {};
    peak_ = 0;
    stale_ = 0;
    temperature_ = start_temperature_;
    opens_until_ = speeds_.size() + opening_;
  }

  const std::vector<std::size_t> free_;
  const std::size_t opening_;
  const double start_temperature_;
  const double cooling_;
  const std::size_t patience_;
  double temperature_;
  std::size_t opens_until_ =
      opening_; // Up to this trial configs are random, and the walk starts at their best.
  std::unordered_map<Config, double, ConfigHash> speeds_;
  Scored here_;
  double peak_ = 0;       // The best speed of this walk.
  std::size_t stale_ = 0; // Trials since that.
};

} // namespace

std::vector<OptionSpec> anneal_options() {
  using enum OptionSpec::Kind;
  return {
      {"opening", integer, "10", "Random configs before a walk, which starts at their best", 1, 100'000},
      {"temperature", real, "0.05", "A step that is slower by this share is taken one time in three", 0, 100},
      {"cooling", real, "0.97", "What each trial multiplies the temperature by", 0, 1},
      {"patience", integer, "30", "Trials with no gain before a new walk starts", 1, 1'000'000}};
}

std::unique_ptr<Strategy> make_anneal(const Space& space, const Prior& prior, std::uint64_t seed,
                                      const Options& options) {
  return std::make_unique<Annealing>(space, prior, seed, options);
}

} // namespace ridgeline::search
