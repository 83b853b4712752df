// Studies as the columns of one table. The command line and the window both show it.
#pragma once

#include "core/library/store/records.h"

namespace ridgeline::analysis {

struct SideRow {
  std::string name;
  std::vector<std::string> cells; // For each study; empty where it has no such figure.
  bool is_knob = false;

  [[nodiscard]] bool differs() const;
};

// The setting and the result of each, and then every knob of the best configs. A row with no text is left
// out.
[[nodiscard]] std::vector<SideRow> side_by_side(const std::vector<store::Study>& studies);

} // namespace ridgeline::analysis
