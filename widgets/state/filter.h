// Which of a study's trials the views show. It is a plain value, which a view can build from a gesture or
// read from words such as "mr=6,8 kc>=128 gflops>100 failed".
#pragma once

#include "core/library/store/records.h"
#include "core/tuner/analysis/columns.h"

#include <bitset>
#include <limits>
#include <string_view>

namespace ridgeline::widgets {

struct Filter {
  std::bitset<all_statuses.size()> hidden_statuses;
  // For each knob, whether each value is hidden. A missing or empty list hides none. `hide_values` keeps
  // it in one form, so that filters which do the same are equal.
  std::vector<std::vector<bool>> hidden_values;
  // Both included. A bound on time hides failed trials, which have none.
  double min_time_s = 0;
  double max_time_s = std::numeric_limits<double>::infinity();

  void hide_values(std::size_t knob, std::vector<bool> hidden);
  [[nodiscard]] bool limits(std::size_t knob) const {
    return knob < hidden_values.size() && !hidden_values[knob].empty();
  }
  [[nodiscard]] bool hides(std::size_t knob, std::size_t position) const {
    return limits(knob) && hidden_values[knob][position];
  }
  [[nodiscard]] bool bounds_time() const;

  [[nodiscard]] bool passes(const Trial& trial) const;
  // The same for every trial at once.
  [[nodiscard]] analysis::Mask mask(const analysis::Columns& columns) const;
  bool operator==(const Filter&) const = default;
};

// A trial must meet every word. A name or a value may be in double quotes. Throws InputError.
[[nodiscard]] Filter parse_filter(std::string_view text, const store::Study& study);

} // namespace ridgeline::widgets
