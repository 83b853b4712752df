#include "core/analysis/importance.h"

#include "core/analysis/effect_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace ridgeline::analysis {
namespace {

constexpr std::size_t most_levels = 32;
constexpr int rounds = 3;
constexpr std::size_t pairs_per_round = 8;
constexpr int sweeps = 3;

// A knob as the fit sees it: its tried values, numbered in order. Neighbours merge where there are many.
struct Factor {
  std::size_t knob = 0;
  Side side;
  std::vector<std::uint8_t> levels; // Of each trial.
};

// One knob's effect, or a pair's.
struct Term {
  const Factor* rows = nullptr;
  const Factor* columns = nullptr; // For one knob, a factor with one level.
  std::vector<double> effects;     // Empty until the term joins the model.

  [[nodiscard]] std::size_t cell(std::size_t trial) const {
    return rows->levels[trial] * columns->side.levels + columns->levels[trial];
  }
};

Factor make_factor(const Columns& columns, std::size_t knob, const std::vector<std::size_t>& trials) {
  const std::vector<Value>& values = columns.knobs[knob].values;
  std::vector<std::size_t> ranks(values.size());
  for (const std::size_t trial : trials) {
    ranks[columns.positions[knob][trial]] = 1;
  }
  const std::size_t tried = std::reduce(ranks.begin(), ranks.end());
  std::exclusive_scan(ranks.begin(), ranks.end(), ranks.begin(), std::size_t{0});
  const auto is_text = [](const Value& value) { return std::holds_alternative<std::string>(value); };
  Factor factor{
      .knob = knob,
      .side = {.levels = std::min(tried, most_levels), .ordered = std::ranges::none_of(values, is_text)}};
  for (const std::size_t trial : trials) {
    factor.levels.push_back(ranks[columns.positions[knob][trial]] * factor.side.levels / tried);
  }
  return factor;
}

// Holds what the terms fitted so far leave unexplained.
class Fit {
public:
  explicit Fit(std::vector<double> values) : residuals_(std::move(values)) {
    centre();
    floor_ = 1e-9 * squares_;
  }

  [[nodiscard]] double variance() const { return squares_ / static_cast<double>(residuals_.size()); }

  [[nodiscard]] Tally tally(const Term& term) const {
    const std::size_t cells = term.rows->side.levels * term.columns->side.levels;
    Tally tally{term.rows->side, term.columns->side, std::vector<double>(cells), std::vector<double>(cells),
                squares_ + floor_};
    for (std::size_t trial = 0; trial < residuals_.size(); ++trial) {
      const std::size_t cell = term.cell(trial);
      tally.counts[cell] += 1;
      tally.sums[cell] += residuals_[trial];
    }
    return tally;
  }

  // Of the terms not in the model, adds up to `most`, the best supported first. Each is judged again after
  // those before it have joined, so a knob that only follows another gets nothing.
  void grow(std::span<Term> terms, std::size_t most) {
    // The more there are to choose from, the better the best looks by chance.
    const double least_evidence = 1 + std::log(static_cast<double>(terms.size() + 1));
    std::vector<std::pair<double, Term*>> ranked;
    for (Term& term : terms) {
      if (term.effects.empty()) {
        ranked.emplace_back(-fit_effects(tally(term)).evidence, &term);
      }
    }
    std::ranges::sort(ranked);
    for (const auto& [rank, term] : std::span(ranked).first(std::min(most, ranked.size()))) {
      if (EffectTable table = fit_effects(tally(*term)); table.evidence >= least_evidence) {
        term->effects = std::move(table.effects);
        apply(*term, -1);
      }
    }
  }

  // Fits each term of the model afresh, given the others.
  void refit(std::span<Term> terms) {
    for (Term& term : terms) {
      if (!term.effects.empty()) {
        apply(term, 1);
        term.effects = fit_effects(tally(term)).effects;
        apply(term, -1);
      }
    }
  }

private:
  void apply(const Term& term, double sign) {
    for (std::size_t trial = 0; trial < residuals_.size(); ++trial) {
      residuals_[trial] += sign * term.effects[term.cell(trial)];
    }
    centre();
  }

  void centre() {
    const double mean =
        std::reduce(residuals_.begin(), residuals_.end()) / static_cast<double>(residuals_.size());
    squares_ = 0;
    for (double& residual : residuals_) {
      residual -= mean;
      squares_ += residual * residual;
    }
  }

  std::vector<double> residuals_;
  double squares_ = 0;
  double floor_ = 0; // Keeps rounding errors from looking like effects once all else is explained.
};

double variance_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  const double mean = std::reduce(values.begin(), values.end()) / count;
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                               [mean](double value) { return (value - mean) * (value - mean); }) /
         count;
}

// Moves what a pair's rows or columns have in common to that knob's own term. Gives the variance of the rest.
double purify(Term& pair, const std::vector<double>& counts, Term& of_rows, Term& of_columns) {
  const std::size_t width = pair.columns->side.levels;
  for (int pass = 0; pass < 32; ++pass) {
    Term& own = pass % 2 == 0 ? of_rows : of_columns;
    const auto level_of = [&](std::size_t cell) { return pass % 2 == 0 ? cell / width : cell % width; };
    std::vector<double> sums(own.rows->side.levels);
    std::vector<double> tried(sums.size());
    for (std::size_t cell = 0; cell < counts.size(); ++cell) {
      sums[level_of(cell)] += counts[cell] > 0 ? pair.effects[cell] : 0;
      tried[level_of(cell)] += counts[cell] > 0 ? 1 : 0;
    }
    own.effects.resize(sums.size());
    for (std::size_t level = 0; level < sums.size(); ++level) {
      own.effects[level] += sums[level] / tried[level];
    }
    for (std::size_t cell = 0; cell < counts.size(); ++cell) {
      pair.effects[cell] -= sums[level_of(cell)] / tried[level_of(cell)];
    }
  }
  std::vector<double> rest;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    if (counts[cell] > 0) {
      rest.push_back(pair.effects[cell]);
    }
  }
  return variance_of(rest);
}

// `singles` has a term for each of `factors`, in order.
void share_out(const Fit& fit, const std::vector<Factor>& factors, std::vector<Term>& singles,
               std::vector<Term>& pairs, Importance& importance) {
  std::vector<KnobShare>& knobs = importance.knobs;
  knobs.resize(factors.size());
  double whole = fit.variance();
  for (Term& pair : pairs) {
    if (!pair.effects.empty()) {
      const auto first = pair.rows - factors.data();
      const auto second = pair.columns - factors.data();
      const double variance = purify(pair, fit.tally(pair).counts, singles[first], singles[second]);
      importance.pairs.push_back({pair.rows->knob, pair.columns->knob, variance});
      knobs[first].together += variance;
      knobs[second].together += variance;
      whole += variance;
    }
  }
  for (std::size_t i = 0; i < factors.size(); ++i) {
    knobs[i].knob = factors[i].knob;
    knobs[i].alone = variance_of(singles[i].effects);
    whole += knobs[i].alone;
  }
  if (whole > 0) {
    for (KnobShare& knob : knobs) {
      knob.alone /= whole;
      knob.together /= whole;
    }
    for (PairShare& pair : importance.pairs) {
      pair.share /= whole;
    }
    importance.unexplained = fit.variance() / whole;
  }
  std::ranges::stable_sort(knobs, std::greater(), &KnobShare::total);
  std::ranges::stable_sort(importance.pairs, std::greater(), &PairShare::share);
}

} // namespace

Importance knob_importance(const Columns& columns, const Mask& mask) {
  std::vector<std::size_t> trials;
  std::vector<double> log_times;
  for (std::size_t trial = 0; trial < columns.size(); ++trial) {
    if (mask[trial] != 0 && columns.time_s[trial] > 0) {
      trials.push_back(trial);
      // Against the first, so that equal times are exactly 0.
      log_times.push_back(std::log(columns.time_s[trial] / columns.time_s[trials.front()]));
    }
  }
  Importance importance{.trials = std::ssize(trials)};
  if (importance.trials < least_trials_for_importance) {
    return importance;
  }

  std::vector<Factor> factors;
  for (std::size_t knob = 0; knob < columns.knobs.size(); ++knob) {
    if (Factor factor = make_factor(columns, knob, trials); factor.side.levels > 1) {
      factors.push_back(std::move(factor));
    }
  }
  const Factor nothing{.levels = std::vector<std::uint8_t>(trials.size())};
  std::vector<Term> singles;
  std::vector<Term> pairs;
  for (auto factor = factors.begin(); factor != factors.end(); ++factor) {
    singles.push_back({.rows = &*factor, .columns = &nothing});
    for (auto other = factor + 1; other != factors.end(); ++other) {
      pairs.push_back({.rows = &*factor, .columns = &*other});
    }
  }

  Fit fit(std::move(log_times));
  const auto settle = [&] {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      fit.grow(singles, singles.size());
      fit.refit(singles);
      fit.refit(pairs);
    }
  };
  settle();
  for (int round = 0; round < rounds; ++round) {
    const double before = fit.variance();
    fit.grow(pairs, pairs_per_round);
    if (fit.variance() == before) {
      break;
    }
    settle();
  }
  share_out(fit, factors, singles, pairs, importance);
  return importance;
}

} // namespace ridgeline::analysis
