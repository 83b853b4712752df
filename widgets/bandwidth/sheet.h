// A sweep as the Bandwidth view's charts draw it.
#pragma once

#include "core/tuner/study/sweep.h"

#include <QString>

#include <span>

namespace ridgeline::widgets {

// "#3 sum f32 on cpu"
[[nodiscard]] QString name_of_sweep(const store::Study& study, const Sweep& sweep);

struct Sheet {
  store::Study study;
  study::Cells cells;

  [[nodiscard]] QString name() const { return name_of_sweep(study, cells.sweep()); }
  // In GiB/s: the rated bandwidth, or where that is unknown, the best cell's. 0 with neither.
  [[nodiscard]] double limit() const;
  // "71% of the rated 936 GiB/s", "71% of the best cell"
  [[nodiscard]] QString share_text(const study::Cell& cell) const;
  // Several lines, for a tooltip.
  [[nodiscard]] QString describe(const study::Cell& cell) const;
};

// A row for each measured cell.
[[nodiscard]] std::string sheets_csv(std::span<const Sheet> sheets);

} // namespace ridgeline::widgets
