// The figure by which a study's trials are shown and ranked. Views work with a trial's cost, which is its
// time unless the study has another objective, and ask the gauge what to call a cost and how to write it.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::widgets {

struct Gauge {
  std::string name = "time"; // "GFLOPS", "GiB/s", "joules"
  std::string word = "time"; // In a filter.
  double work = 0;           // If above 0, the figure is this over the cost, and more is better.
  bool timed = true;         // The cost is a time.

  [[nodiscard]] static Gauge of(const store::Study& study);

  // The figure is the time itself.
  [[nodiscard]] bool is_time() const { return timed && work == 0; }
  [[nodiscard]] double figure(double cost) const { return work > 0 && cost > 0 ? work / cost : cost; }
  // Of a figure: "231" or "9.29 ms"
  [[nodiscard]] std::string text(double figure) const;
  // Of a cost: "231 GFLOPS" or "9.29 ms"
  [[nodiscard]] std::string describe(double cost) const;
};

} // namespace ridgeline::widgets
