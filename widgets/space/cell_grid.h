// Equal cells in a box, counted row by row from the bottom left.
#pragma once

#include <QRectF>

#include <optional>

namespace ridgeline::widgets {

struct CellGrid {
  QRectF box;
  std::size_t columns = 1;
  std::size_t rows = 1;

  // Its edges are whole pixels.
  [[nodiscard]] QRectF cell(std::size_t index) const;
  [[nodiscard]] std::optional<std::size_t> cell_at(const QPointF& at) const;
};

} // namespace ridgeline::widgets
