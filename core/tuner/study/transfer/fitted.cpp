#include "core/tuner/study/transfer/fitted.h"

#include "core/base/text.h"
#include "core/compiler/rewrite/algorithms.h"
#include "core/device/measure/problem.h"
#include "core/tuner/study/transfer/similar_studies.h"

namespace ridgeline::study {

Config fitted(const std::vector<Knob>& knobs, const Config& config, const measure::Problem& problem) {
  Config start = problem.prior.seed_configs.front();
  // A config that names no algorithm was for the first.
  if (const std::vector<Knob>& own = problem.space.knobs();
      !own.empty() && own.front().name == schedule::algorithm_knob) {
    start.front() = 0;
  }
  return problem.space.repair(carry_over(knobs, config, problem.space.knobs(), start))
      .value_or(problem.prior.seed_configs.front());
}

Config fitted(const std::string& config, const measure::Problem& problem) {
  std::vector<Knob> knobs;
  for (const std::string& setting : split(config, ',')) {
    const std::vector<std::string> sides = split(setting, '=');
    const std::optional<std::int64_t> number = parse_integer(sides.back());
    knobs.push_back({sides.front(), {number ? Value(*number) : Value(sides.back())}});
  }
  return fitted(knobs, Config(knobs.size()), problem);
}

} // namespace ridgeline::study
