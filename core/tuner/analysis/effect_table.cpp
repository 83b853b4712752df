#include "core/tuner/analysis/effect_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ridgeline::analysis {
namespace {

// A finer table must add this much evidence to the coarser ones.
constexpr double min_evidence = 1;

struct Shrinkage {
  double prior_trials = 0; // Each cell is taken to have this many more trials, all with no effect.
  double evidence = 0;
};

// The one of highest marginal likelihood, if the effects and the noise are both normal.
Shrinkage choose_shrinkage(const std::vector<double>& counts, const std::vector<double>& sums,
                           double squares) {
  const double trials = std::reduce(counts.begin(), counts.end());
  Shrinkage best;
  for (double prior = 1.0 / 256; prior < trials; prior *= 4) {
    double explained = 0;
    double cost = 0;
    for (std::size_t cell = 0; cell < counts.size(); ++cell) {
      if (counts[cell] > 0) {
        explained += sums[cell] * sums[cell] / (counts[cell] + prior);
        cost += std::log1p(counts[cell] / prior);
      }
    }
    const double evidence = -0.5 * ((trials - 1) * std::log(std::max(1 - explained / squares, 1e-12)) + cost);
    if (evidence > best.evidence) {
      best = {.prior_trials = prior, .evidence = evidence};
    }
  }
  return best;
}

// Merges an ordered side's levels into `maximum` groups, and fits an effect to each group.
void fit_groups(Tally& tally, std::size_t maximum, EffectTable& table) {
  const auto groups_of = [maximum](const Side& side) {
    return side.ordered ? std::min(side.levels, maximum) : side.levels;
  };
  const std::size_t rows = groups_of(tally.rows);
  const std::size_t columns = groups_of(tally.columns);
  std::vector<std::size_t> groups(tally.counts.size());
  std::vector<double> counts(rows * columns);
  std::vector<double> sums(rows * columns);
  for (std::size_t cell = 0; cell < groups.size(); ++cell) {
    groups[cell] = cell / tally.columns.levels * rows / tally.rows.levels * columns +
                   cell % tally.columns.levels * columns / tally.columns.levels;
    counts[groups[cell]] += tally.counts[cell];
    sums[groups[cell]] += tally.sums[cell];
  }
  const Shrinkage shrinkage = choose_shrinkage(counts, sums, tally.squares);
  if (shrinkage.evidence < min_evidence) {
    return;
  }
  table.evidence += shrinkage.evidence;
  for (std::size_t cell = 0; cell < groups.size(); ++cell) {
    const double effect = sums[groups[cell]] / (counts[groups[cell]] + shrinkage.prior_trials);
    table.effects[cell] += effect;
    tally.squares -= effect * (2 * tally.sums[cell] - effect * tally.counts[cell]);
    tally.sums[cell] -= effect * tally.counts[cell];
  }
}

} // namespace

EffectTable fit_effects(Tally tally) {
  EffectTable table{.effects = std::vector<double>(tally.counts.size())};
  const std::size_t finest =
      std::max(tally.rows.ordered ? tally.rows.levels : 1, tally.columns.ordered ? tally.columns.levels : 1);
  // Coarse to fine, so that a few trials can show a trend that no one value would.
  for (const std::size_t maximum : {std::size_t{2}, std::size_t{4}, finest}) {
    if (tally.squares > 0) {
      fit_groups(tally, maximum, table);
    }
    if (maximum >= finest) {
      break;
    }
  }
  return table;
}

bool are_confounded(const Tally& tally) {
  // Spreads from the first row, through the cells that have trials.
  const std::size_t width = tally.columns.levels;
  std::vector<bool> rows(tally.rows.levels);
  std::vector<bool> columns(width);
  rows[0] = true;
  for (bool has_spread = true; std::exchange(has_spread, false);) {
    for (std::size_t cell = 0; cell < tally.counts.size(); ++cell) {
      if (tally.counts[cell] > 0 && rows[cell / width] != columns[cell % width]) {
        rows[cell / width] = columns[cell % width] = has_spread = true;
      }
    }
  }
  return std::ranges::count(rows, false) > 0;
}

} // namespace ridgeline::analysis
