// A finished comparison of strategies, as its chart and its table show it.
#pragma once

#include "core/tuner/study/compare.h"

namespace ridgeline::widgets {

struct Contest {
  std::vector<std::string> spaces; // Their titles.
  int seeds = 0;
  std::size_t trials = 0;
  std::vector<study::Standing> standings;
  std::optional<std::size_t> space; // The one on show; empty for the mean over them all.

  [[nodiscard]] const study::ShareCurve& curve(std::size_t standing) const {
    return space ? standings[standing].by_space[*space] : standings[standing].overall;
  }
};

} // namespace ridgeline::widgets
