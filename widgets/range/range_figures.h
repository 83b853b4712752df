// What the Range view says in words and numbers: its large figures, the rows of its table, and its CSV.
#pragma once

#include "core/tuner/study/range/range_report.h"
#include "widgets/devices/rows_model.h"
#include "widgets/study/headline.h"

namespace ridgeline::widgets {

// A range's study with its report, as they were at one moment.
struct RangeReading {
  store::Study study;
  study::RangeReport report;
  std::vector<store::StudyId> size_studies; // For each of the report's points; 0 if no study has tuned it.

  [[nodiscard]] static RangeReading read(store::Library& library, store::StudyId id);

  // "GFLOPS" or "GiB/s"
  [[nodiscard]] std::string unit() const;
  [[nodiscard]] std::vector<Figure> figures() const;
  // For each point, under range_headings.
  [[nodiscard]] std::vector<RowsModel::Row> rows() const;
  // Several lines about one point.
  [[nodiscard]] std::string describe(const study::SizePoint& point) const;
  [[nodiscard]] std::string csv() const;
};

[[nodiscard]] QStringList range_headings();
inline constexpr int range_vendor_column = 5;

} // namespace ridgeline::widgets
