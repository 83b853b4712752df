#include "core/explain/advice.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/explain/roofline.h"
#include "core/tuner/analysis/importance.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace ridgeline::analysis {
namespace {

// A change must promise this much to be worth a trial, and a trial must be this much faster to be named.
constexpr double min_gain = 1.03;
constexpr double min_importance = 0.05;
constexpr std::size_t max_named_knobs = 3;

// Of both generators, whose knobs have different names.
std::vector<std::string> knobs_against(Limit limit) {
  switch (limit) {
  case Limit::spills:
    return {"mr", "nv", "tile_m", "tile_n", "resident", "threads_m", "threads_n"};
  case Limit::latency:
  case Limit::addresses:
    return {"mr", "nv", "unroll"};
  case Limit::loads:
  case Limit::shuffles:
    return {"mr", "nv", "lanes", "pack_n", "pack_m", "vector", "cols"};
  case Limit::narrow:
    return {"lanes", "cols", "vector"};
  case Limit::cache:
    return {"kc", "nc", "mc",     "blocks", "tiles",     "pack_n",   "pack_m",
            "mr", "nv", "tile_m", "tile_n", "threads_m", "threads_n"};
  case Limit::bandwidth:
    return {"stream", "split_b", "split_m", "split_n", "vector"};
  case Limit::threads:
    return {"split_b",   "split_m",   "split_n", "split_k", "split",
            "threads_m", "threads_n", "tile_m",  "tile_n"};
  case Limit::occupancy:
    return {"resident", "tile_m", "tile_n", "tile_k", "buffers", "threads_m", "threads_n"};
  default:
    return {};
  }
}

// The knobs against a loop's fault are those of its own stage.
bool bears_on(const std::string& knob, Limit limit, const Evidence& e) {
  const std::vector<std::string> names = knobs_against(limit);
  const bool is_of_a_loop = !e.loops.empty() && limit != Limit::cache && limit != Limit::bandwidth;
  const std::string prefix =
      is_of_a_loop ? e.loops.front().stage.knob_prefix : knob.substr(0, knob.rfind('.') + 1);
  return names.empty() ||
         std::ranges::any_of(names, [&](const std::string& name) { return knob == prefix + name; });
}

struct Proposal {
  std::size_t knob = 0;
  Config config;
  std::string reason;
};

// All costs come from the trials as they were measured, and none from the final race, so they compare.
class Adviser {
public:
  Adviser(const StaticAnalysis& static_analysis, const Evidence& evidence, const Columns& trials)
      : static_analysis_(static_analysis), e_(evidence), trials_(trials), knobs_(evidence.study.knobs),
        own_(evidence.trial.config), own_cost_(trials.time_s.at(evidence.trial.number - 1)) {
    for (std::size_t trial = 0; trial < trials.size(); ++trial) {
      const auto [known, is_new] = tried_.emplace(config_of(trial), trial);
      known->second = is_new || is_better(trial, known->second) ? trial : known->second;
    }
  }

  [[nodiscard]] bool is_best() const { return e_.study.best && e_.study.best->config == own_; }

  // The fastest of the trials that one change leads to, or else the best, if it is clearly faster.
  [[nodiscard]] std::optional<std::size_t> faster_trial() const {
    std::vector<std::size_t> near;
    for (const auto& [config, trial] : tried_) {
      if (changed_knobs(config).size() == 1) {
        near.push_back(trial);
      }
    }
    // A change can force others.
    for (const Config& config : space() != nullptr ? space()->neighbours(own_) : std::vector<Config>()) {
      if (const auto known = tried_.find(config); known != tried_.end()) {
        near.push_back(known->second);
      }
    }
    const auto fastest = std::ranges::min_element(near, [&](auto a, auto b) { return is_better(a, b); });
    if (fastest != near.end() && is_clearly_faster(*fastest)) {
      return *fastest;
    }
    const auto best = best_trial();
    return best && is_clearly_faster(*best) ? best : std::nullopt;
  }

  [[nodiscard]] FasterTrial compared(std::size_t trial) const {
    return {static_cast<std::int64_t>(trial) + 1, own_cost_ / trials_.time_s[trial]};
  }

  [[nodiscard]] std::string describe(std::size_t trial) const {
    const Config config = config_of(trial);
    const std::vector<std::size_t> changed = changed_knobs(config);
    std::vector<std::string> values;
    for (const std::size_t knob : changed) {
      values.push_back(setting(knob, config));
    }
    const std::string apart = changed.size() <= max_named_knobs ? "with " + join(values, " and ")
                              : trial == best_trial()           ? "the best"
                                                                : "with " + values.front();
    return fmt::format("trial {}, {}, is {}× as {}", trial + 1, apart, format_number(compared(trial).speedup),
                       e_.study.objective == "time" ? "fast" : "good by the objective");
  }

  // It must promise more than this trial, and than the faster one.
  [[nodiscard]] std::optional<Proposal> from_model(Limit limit, std::optional<std::size_t> faster) const {
    const auto model = static_analysis_.estimate();
    // Against misses, the bytes count as much as the model's time.
    const auto cost = [&](const Config& config) {
      return model(config) * (limit == Limit::cache ? level_time_s(config) : 1);
    };
    std::optional<Proposal> best;
    double minimum = std::min(cost(own_), cost(faster ? config_of(*faster) : own_)) / min_gain;
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      if (!bears_on(knobs_[knob].name, limit, e_)) {
        continue;
      }
      for (const std::uint32_t position : space()->allowed(own_, knob)) {
        const std::optional<Config> config = untried_change(knob, position);
        const double promised = config ? cost(*config) : minimum;
        if (promised >= minimum) {
          continue;
        }
        // The value is out if it has only failed, or if it lost where the model promised as much.
        const std::optional<std::size_t> known = fastest_with(knob, position);
        if (!known || (trials_.time_s[*known] > 0 && (trials_.time_s[*known] < own_cost_ ||
                                                      cost(config_of(*known)) > min_gain * promised))) {
          minimum = promised;
          best = {knob, *config};
        }
      }
    }
    return best;
  }

  // One step towards the best trial, or else a value that no trial has of the knob that matters most.
  [[nodiscard]] std::optional<Proposal> from_trials(std::optional<std::size_t> faster) const {
    const Importance importance = knob_importance(trials_, Mask(trials_.size(), 1));
    if (faster) {
      return faster == best_trial() ? towards(config_of(*faster), importance) : std::nullopt;
    }
    for (const KnobShare& share : importance.knobs) {
      if (!share.is_known() || share.total() < min_importance) {
        break;
      }
      for (const std::uint32_t position : {own_[share.knob] + 1, own_[share.knob] - 1}) {
        const bool is_new =
            position < knobs_[share.knob].values.size() && !fastest_with(share.knob, position);
        if (const auto config = is_new ? untried_change(share.knob, position) : std::nullopt) {
          return Proposal{share.knob, *config, ", an untried value of a knob that has mattered"};
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_exhausted() const {
    return static_cast<double>(tried_.size()) >= e_.study.space_size.count;
  }

  // "mr=6"
  [[nodiscard]] std::string setting(std::size_t knob, const Config& config) const {
    return knobs_[knob].name + "=" + ridgeline::to_string(knobs_[knob].values[config[knob]]);
  }

private:
  [[nodiscard]] const Space* space() const { return static_analysis_.space(); }

  [[nodiscard]] Config config_of(std::size_t trial) const {
    Config config;
    for (const auto& column : trials_.positions) {
      config.push_back(column[trial]);
    }
    return config;
  }

  [[nodiscard]] std::vector<std::size_t> changed_knobs(const Config& config) const {
    std::vector<std::size_t> changed;
    for (std::size_t knob = 0; knob < own_.size(); ++knob) {
      if (config[knob] != own_[knob]) {
        changed.push_back(knob);
      }
    }
    return changed;
  }

  [[nodiscard]] std::optional<std::size_t> best_trial() const {
    const auto& best = e_.study.best;
    return best && best->trial <= std::ssize(trials_) ? std::optional<std::size_t>(best->trial - 1)
                                                      : std::nullopt;
  }

  // A failure is worse than any time, and of two equals the earlier is better.
  [[nodiscard]] bool is_better(std::size_t a, std::size_t b) const {
    const std::vector<double>& costs = trials_.time_s;
    return std::tuple(costs[a] == 0, costs[a], a) < std::tuple(costs[b] == 0, costs[b], b);
  }

  // Nothing is faster than the best, which the final race chose with more care than any one trial had.
  [[nodiscard]] bool is_clearly_faster(std::size_t trial) const {
    const double margin = std::max(min_gain, 1 + e_.trial.ci_s / e_.trial.time_s);
    return !is_best() && trials_.time_s[trial] > 0 && trials_.time_s[trial] * margin < own_cost_ &&
           config_of(trial) != own_;
  }

  // A failed one if none with that value is ok.
  [[nodiscard]] std::optional<std::size_t> fastest_with(std::size_t knob, std::uint32_t position) const {
    std::optional<std::size_t> fastest;
    for (std::size_t trial = 0; trial < trials_.size(); ++trial) {
      if (trials_.positions[knob][trial] == position && (!fastest || is_better(trial, *fastest))) {
        fastest = trial;
      }
    }
    return fastest;
  }

  // With whatever other changes it forces. Empty if that is invalid or has been tried.
  [[nodiscard]] std::optional<Config> untried_change(std::size_t knob, std::uint32_t position) const {
    Config changed = own_;
    changed[knob] = position;
    const std::optional<Config> config = space()->repair(changed);
    return config && (*config)[knob] == position && !tried_.contains(*config) ? config : std::nullopt;
  }

  [[nodiscard]] std::optional<Proposal> towards(const Config& best, const Importance& importance) const {
    std::vector<std::size_t> changed = changed_knobs(best);
    std::ranges::stable_sort(changed, {}, [&](std::size_t knob) {
      return std::ranges::find(importance.knobs, knob, &KnobShare::knob);
    });
    for (const std::size_t knob : changed) {
      if (const auto config = untried_change(knob, best[knob])) {
        return Proposal{knob, *config, ", as that trial has it"};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] double level_time_s(const Config& config) const {
    const Traffic traffic = static_analysis_.traffic({.config = config});
    const Level* level = tightest_level(traffic, e_.ceilings);
    return level != nullptr ? analysis::level_time_s(*level, e_.ceilings) : 0;
  }

  const StaticAnalysis& static_analysis_;
  const Evidence& e_;
  const Columns& trials_;
  const std::vector<Knob>& knobs_;
  const Config& own_;
  double own_cost_;
  std::unordered_map<Config, std::size_t, ConfigHash> tried_; // Each config's best trial.
};

// For when no trial is clearly faster, and no change promises to be.
std::string last_resort(const Adviser& adviser, const Finding& finding) {
  if (finding.limit == Limit::bandwidth) {
    return fmt::format(
        "{}moving fewer bytes would help, with a narrower type or by fusing it with a neighbour",
        finding.is_sole ? "only " : "");
  }
  return !adviser.is_best()       ? "no trial is clearly faster"
         : adviser.is_exhausted() ? "every config has been tried"
                                  : "more trials may show which knob to try";
}

} // namespace

Advice advise(const StaticAnalysis& static_analysis, const Evidence& evidence, const Finding& finding,
              const Columns& trials) {
  const Adviser adviser(static_analysis, evidence, trials);
  if (adviser.is_best() && finding.is_at_peak) {
    return {"no knob has much left to give"};
  }
  Advice advice;
  std::vector<std::string> clauses;
  const std::optional<std::size_t> faster = adviser.faster_trial();
  if (faster) {
    advice.faster = adviser.compared(*faster);
    clauses.push_back(adviser.describe(*faster));
  }
  const std::optional<Proposal> proposal = static_analysis.estimate()
                                               ? adviser.from_model(finding.limit, faster)
                                           : static_analysis.is_current() ? adviser.from_trials(faster)
                                                                          : std::nullopt;
  if (proposal) {
    advice.knob = evidence.study.knobs[proposal->knob].name;
    advice.config = proposal->config;
    clauses.push_back("try " + adviser.setting(proposal->knob, proposal->config) + proposal->reason);
  }
  advice.clause = clauses.empty() ? last_resort(adviser, finding) : join(clauses, "; ");
  return advice;
}

} // namespace ridgeline::analysis
