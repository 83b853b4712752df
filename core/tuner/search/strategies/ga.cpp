#include "core/tuner/search/strategies/ga.h"

#include "core/tuner/search/moves.h"

#include <algorithm>

namespace ridgeline::search {
namespace {

constexpr int max_attempts = 24;
constexpr int attempts_per_mutation = 6; // A child that is not new mutates, and more so as attempts go by.

} // namespace

Genetic::Genetic(const Space& space, const Prior& prior, std::uint64_t seed, const Options& options,
                 std::string crossover)
    : Stepwise(space, prior, seed), free_(free_knobs(space)), population_(options.count("population")),
      elites_(options.count("elites")), mutation_(options.real("mutation")),
      tournament_(options.count("tournament")), patience_(options.count("patience")),
      crossover_(std::move(crossover)) {}

std::optional<Config> Genetic::choose() {
  for (int attempt = 0; attempt < max_attempts && !parents_.empty() && !free_.empty(); ++attempt) {
    const Scored& first = pick_parent();
    std::optional<Config> child = space_.repair(cross(first, pick_parent()));
    if (child && (!untried_.contains(*child) || uniform(random_) < mutation_)) {
      for (int change = 0; child && change <= attempt / attempts_per_mutation; ++change) {
        child = turn(space_, *child, free_[pick_mutation(*child)], random_);
      }
    }
    if (child && untried_.contains(*child)) {
      return child;
    }
  }
  return std::nullopt;
}

void Genetic::learn(const Scored& result) {
  // Results from outside a narrowed space would crowd out the parents within it.
  if (!space_.valid(result.config)) {
    return;
  }
  children_.push_back(result);
  if (children_.size() < population_) {
    return;
  }
  const double peak = parents_.empty() ? 0 : parents_.front().speed;
  parents_.resize(std::min(parents_.size(), elites_));
  std::ranges::copy_if(children_, std::back_inserter(parents_),
                       [](const Scored& child) { return child.speed > 0; });
  std::ranges::stable_sort(parents_, std::greater(), &Scored::speed);
  children_.clear();
  stale_ = !parents_.empty() && parents_.front().speed > peak ? 0 : stale_ + 1;
  if (stale_ >= patience_) {
    parents_.clear();
  }
}

const Scored& Genetic::pick_parent() {
  std::size_t rank = parents_.size();
  for (std::size_t entrant = 0; entrant < tournament_; ++entrant) {
    rank = std::min<std::size_t>(rank, random_() % parents_.size());
  }
  return parents_[rank];
}

Config Genetic::splice(Config first, const Config& second, std::size_t cut) const {
  for (std::size_t place = cut; place < free_.size(); ++place) {
    first[free_[place]] = second[free_[place]];
  }
  return first;
}

Config Genetic::cross(const Scored& first, const Scored& second) {
  Config child = first.config;
  if (crossover_ == "uniform") {
    for (const std::size_t knob : free_) {
      child[knob] = random_() % 2 == 0 ? child[knob] : second.config[knob];
    }
  } else if (crossover_ != "none") {
    const std::size_t cut = 1 + random_() % std::max<std::size_t>(free_.size() - 1, 1);
    child = splice(child, second.config, cut);
    if (crossover_ == "two-point" && cut < free_.size()) {
      child = splice(child, first.config, cut + 1 + random_() % (free_.size() - cut));
    }
  }
  return child;
}

std::size_t Genetic::pick_mutation(const Config& /*child*/) {
  return random_() % free_.size();
}

std::vector<OptionSpec> breeding_options() {
  using enum OptionSpec::Kind;
  return {
      {"population", integer, "12", "Trials in a generation", 2, 10'000},
      {"elites", integer, "4", "The best parents that live on beside each new generation", 0, 10'000},
      {"mutation", real, "0.4", "The chance that a new child mutates; one tried before always does", 0, 1},
      {"tournament", integer, "8", "A parent is the fastest of this many drawn", 1, 100},
      {"patience", integer, "4", "Generations with no gain before it starts afresh", 1, 1'000'000}};
}

std::vector<OptionSpec> ga_options() {
  std::vector<OptionSpec> options = breeding_options();
  options.insert(options.begin() + 2, {.name = "crossover",
                                       .kind = OptionSpec::Kind::choice,
                                       .fallback = "two-point",
                                       .help = "How two parents' knobs are mixed",
                                       .choices = {"two-point", "one-point", "uniform", "none"}});
  return options;
}

std::unique_ptr<Strategy> make_ga(const Space& space, const Prior& prior, std::uint64_t seed,
                                  const Options& options) {
  return std::make_unique<Genetic>(space, prior, seed, options, options.text("crossover"));
}

} // namespace ridgeline::search
