// Which of a study's trials the views show. It is a plain value, which a view can build from a gesture or
// read from words such as "mr=6,8 kc>=128 gflops>100 failed".
#pragma once

#include "core/store/records.h"

#include <bitset>
#include <limits>
#include <string_view>

namespace ridgeline::widgets {

struct Filter {
  std::bitset<all_statuses.size()> hidden_statuses;
  // For each knob, whether each value is hidden. A missing or empty list hides none.
  std::vector<std::vector<bool>> hidden_values;
  // Both included. A bound on time hides failed trials, which have none.
  double least_time_s = 0;
  double most_time_s = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool passes(const Trial& trial) const;
  bool operator==(const Filter&) const = default;
};

// A trial must meet every word. Throws InputError.
[[nodiscard]] Filter parse_filter(std::string_view text, const store::Study& study);

} // namespace ridgeline::widgets
