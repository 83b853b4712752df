#include "core/tuner/analysis/importance.h"

#include "core/tuner/analysis/effect_table.h"
#include "core/tuner/analysis/outliers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace ridgeline::analysis {
namespace {

constexpr std::size_t max_levels = 32;
constexpr int rounds = 3;
constexpr std::size_t pairs_per_round = 8;
constexpr int sweeps = 3;
// With this many trials for every value of a knob, outliers average out.
constexpr double ample_trials = 30;
// A share that a user would not want to miss, and one that they would not notice.
constexpr double large_share = 0.1;
constexpr double slight_share = 0.02;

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

  [[nodiscard]] bool is_single() const { return columns->side.levels == 1; }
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
      .side = {.levels = std::min(tried, max_levels), .ordered = std::ranges::none_of(values, is_text)}};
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

  [[nodiscard]] Tally tally(const Term& term) const { return tally(term, residuals_, squares_); }

  // Of the terms not in the model, adds up to `maximum`, the best supported first. Each is judged again after
  // those before it have joined, so a knob that only follows another gets nothing.
  void grow(std::span<Term> terms, std::size_t maximum) {
    std::vector<std::pair<double, Term*>> ranked;
    for (Term& term : terms) {
      if (term.effects.empty()) {
        ranked.emplace_back(-fit_term(term, terms).evidence, &term);
      }
    }
    std::ranges::sort(ranked);
    for (const auto& [rank, term] : std::span(ranked).first(std::min(maximum, ranked.size()))) {
      if (!term->effects.empty() || fit_term(*term, terms).evidence < min_evidence(terms)) {
        continue;
      }
      // A space's earlier knobs settle what its later ones may be, as `algorithm` does `rows`. So where the
      // trials cannot tell two apart, the earlier is the cause.
      for (Term& earlier : std::span(terms.data(), term->is_single() ? term : terms.data())) {
        if (earlier.effects.empty() && are_confounded(tally({.rows = earlier.rows, .columns = term->rows}))) {
          join(earlier, fit_term(earlier, terms), 1);
        }
      }
      join(*term, fit_term(*term, terms), min_evidence(terms));
    }
  }

  // Fits each term of the model afresh, given the others.
  void refit(std::span<Term> terms) {
    for (Term& term : terms) {
      if (!term.effects.empty()) {
        apply(term, 1);
        term.effects = fit_term(term, terms).effects;
        apply(term, -1);
      }
    }
  }

private:
  // The more terms there are to choose from, the better the best looks by chance.
  static double min_evidence(std::span<const Term> terms) {
    return 1 + std::log(static_cast<double>(terms.size() + 1));
  }

  [[nodiscard]] Tally tally(const Term& term, const std::vector<double>& values, double squares) const {
    const std::size_t cells = term.rows->side.levels * term.columns->side.levels;
    Tally tally{term.rows->side, term.columns->side, std::vector<double>(cells), std::vector<double>(cells),
                squares + floor_};
    for (std::size_t trial = 0; trial < values.size(); ++trial) {
      const std::size_t cell = term.cell(trial);
      tally.counts[cell] += 1;
      tally.sums[cell] += values[trial];
    }
    return tally;
  }

  // A knob with a rare value gets a second look, without the outliers.
  [[nodiscard]] EffectTable fit_term(const Term& term, std::span<const Term> rivals) const {
    const Tally all = tally(term);
    EffectTable plain = fit_effects(all);
    if (!term.is_single() || std::ranges::min(all.counts) >= ample_trials) {
      return plain;
    }
    const Clipped clipped = clip_outliers(residuals_, term.rows->levels, term.rows->side.levels);
    if (clipped.evidence < min_evidence(rivals)) {
      return plain;
    }
    const std::vector<double>& values = clipped.values;
    EffectTable robust = fit_effects(
        tally(term, values, std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0)));
    robust.evidence = std::min(robust.evidence, clipped.evidence);
    return robust.evidence > plain.evidence ? robust : plain;
  }

  void join(Term& term, EffectTable table, double needed_evidence) {
    if (table.evidence >= needed_evidence) {
      term.effects = std::move(table.effects);
      apply(term, -1);
    }
  }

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

// The variance that a knob's effect could have: what the means of its values show, and their errors.
double possible_variance(const Fit& fit, const Term& single) {
  const Tally tally = fit.tally(single);
  std::vector<double> means = single.effects;
  means.resize(tally.counts.size());
  double errors = 0;
  for (std::size_t level = 0; level < means.size(); ++level) {
    means[level] += tally.sums[level] / tally.counts[level];
    errors += fit.variance() / tally.counts[level];
  }
  return variance_of(means) + errors / static_cast<double>(means.size());
}

// `knobs` has the share of each of `singles`, and `whole` is the variance that those are shares of.
void mark_unknown(const Fit& fit, const std::vector<Term>& singles, double whole,
                  std::vector<KnobShare>& knobs) {
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    if (knobs[i].total() >= slight_share) {
      continue;
    }
    for (std::size_t other = 0; other < knobs.size() && !knobs[i].tied_to; ++other) {
      if (knobs[other].total() >= large_share &&
          are_confounded(fit.tally({.rows = singles[i].rows, .columns = singles[other].rows}))) {
        knobs[i].tied_to = knobs[other].knob;
      }
    }
    knobs[i].needs_trials = !knobs[i].tied_to && possible_variance(fit, singles[i]) >= large_share * whole;
  }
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
    mark_unknown(fit, singles, whole, knobs);
  }
  std::ranges::stable_sort(knobs, std::greater(), [](const KnobShare& knob) {
    return std::tuple(knob.total() >= slight_share, knob.needs_trials, knob.tied_to.has_value(),
                      knob.total());
  });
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
  if (importance.trials < min_trials_for_importance) {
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

std::string format_share(double share) {
  return share > 0 && share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

std::string describe_share(const KnobShare& share, const std::vector<Knob>& knobs) {
  return share.tied_to        ? "tied to " + knobs[*share.tied_to].name
         : share.needs_trials ? "too few trials"
                              : format_share(share.total());
}

} // namespace ridgeline::analysis
