// GFLOPS count the plain formula's work. An algorithm may do less, and it is that which the peak bounds.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::study {

struct Work {
  std::string algorithm;
  double share = 1; // Of the plain formula's operations. Terms that padding makes zero are not counted.

  // A sentence that says so; empty if it does about all of them.
  [[nodiscard]] std::string note() const;
};

[[nodiscard]] Work work_of(const store::Study& study, const Config& config);

// Of the study's best, by the work that it does.
[[nodiscard]] std::optional<double> peak_share(const store::Study& study);

} // namespace ridgeline::study
