// All that decides a timeline's picture, and where its parts lie. The chart changes it, and the painters read
// it.
#pragma once

#include "widgets/timeline/finding.h"
#include "widgets/timeline/rows.h"

#include <QRect>

namespace ridgeline::widgets {

struct Scene {
  static constexpr int overview_height = 28;
  static constexpr int header_height = overview_height + 24; // The overview, and then the ruler.

  trace::Trace trace;
  std::vector<float> cpu_activity; // For the overview; either may be empty.
  std::vector<float> gpu_activity;
  std::shared_ptr<const std::vector<Link>> links; // Null until they have been found.
  std::shared_ptr<const Matches> matches;         // Where there are any, the other events fade.

  QSize size;
  int gutter = 200; // For the rows' names.
  Viewport viewport;
  Folding folding;
  Rows rows;
  int scroll = 0;

  std::vector<Spot> selected; // The first is the one that was picked, and the others go with it.
  std::vector<Link> selected_links;
  std::optional<TimeRange> range;
  std::optional<std::uint32_t> hovered_track;

  [[nodiscard]] QRect plot() const {
    return {gutter, header_height, size.width() - gutter, size.height() - header_height};
  }
  [[nodiscard]] int top_of(const Row& row) const { return header_height + rows.top_of(row, scroll); }
  [[nodiscard]] QRect pin_of(const Row& row) const { return {gutter - 24, top_of(row), 24, 24}; }
  // These two give nothing outside the rows.
  [[nodiscard]] const Row* row_at(const QPoint& point) const;
  [[nodiscard]] std::optional<Spot> spot_at(const QPoint& point) const;
  // The middle of a lane, or of the last on show in a folded track. Nothing in a folded process.
  [[nodiscard]] std::optional<double> middle_of(std::uint32_t track, std::uint32_t lane) const;
  // The rows that are at least partly on show, the pinned ones last, since they lie over the others.
  [[nodiscard]] std::vector<Row> shown_rows() const;
};

} // namespace ridgeline::widgets
