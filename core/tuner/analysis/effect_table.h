// The effect of one knob, or of a pair, on the log of the time: a number for each combination of their
// values. An effect is shrunk towards zero as far as the evidence for it is weak, so a few trials give no
// large effect by chance.
#pragma once

#include <cstddef>
#include <vector>

namespace ridgeline::analysis {

// One knob's side of a table. A table of one knob has a single column.
struct Side {
  std::size_t levels = 1;
  bool ordered = false; // Neighbouring levels are likely to be alike.
};

// What is left to explain, summed over the trials in each cell. Cells go row by row.
struct Tally {
  Side rows;
  Side columns;
  std::vector<double> counts;
  std::vector<double> sums;
  double squares = 0; // Over all the trials.
};

struct EffectTable {
  std::vector<double> effects;
  double evidence = 0; // The log of how much likelier the trials are with these effects than with none.
};

[[nodiscard]] EffectTable fit_effects(Tally tally);

// Whether some of the rows were tried with some of the columns and no others, and the reverse. Then no fit
// can tell what those rows do from what those columns do.
[[nodiscard]] bool are_confounded(const Tally& tally);

} // namespace ridgeline::analysis
