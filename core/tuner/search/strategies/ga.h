// A genetic search. A generation ends once so many results are in, whichever configs they are of, so children
// can be bred while earlier ones still run. `ga-dqn` overrides how the parents are cut and which knob
// mutates.
#pragma once

#include "core/tuner/search/options.h"
#include "core/tuner/search/stepwise.h"

#include <memory>

namespace ridgeline::search {

class Genetic : public Stepwise {
public:
  // Takes the options of `breeding_options`.
  Genetic(const Space& space, const Prior& prior, std::uint64_t seed, const Options& options,
          std::string crossover);

protected:
  [[nodiscard]] std::optional<Config> choose() override;
  void learn(const Scored& result) override;

  // A child may take several attempts, and each starts with this. Its result need not be valid.
  [[nodiscard]] virtual Config cross(const Scored& first, const Scored& second);
  // A place in `free_`.
  [[nodiscard]] virtual std::size_t pick_mutation(const Config& child);
  // The free knobs from place `cut` on come from `second`.
  [[nodiscard]] Config splice(Config first, const Config& second, std::size_t cut) const;

  const std::vector<std::size_t> free_;

private:
  [[nodiscard]] const Scored& pick_parent();

  const std::size_t population_;
  const std::size_t elites_;
  const double mutation_;
  const std::size_t tournament_;
  const std::size_t patience_;
  const std::string crossover_;
  std::vector<Scored> parents_;  // Fastest first; none failed.
  std::vector<Scored> children_; // The results of this generation so far.
  std::size_t stale_ = 0;        // Generations since the fastest parent changed.
};

// Those that `ga` and `ga-dqn` share.
[[nodiscard]] std::vector<OptionSpec> breeding_options();
[[nodiscard]] std::vector<OptionSpec> ga_options();
[[nodiscard]] std::unique_ptr<Strategy> make_ga(const Space& space, const Prior& prior, std::uint64_t seed,
                                                const Options& options);

} // namespace ridgeline::search
