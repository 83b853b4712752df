#include "widgets/space/cell_grid.h"

#include <cmath>

namespace ridgeline::widgets {

QRectF CellGrid::cell(std::size_t index) const {
  const auto x = [this](std::size_t column) {
    return std::round(box.left() + box.width() * static_cast<double>(column) / static_cast<double>(columns));
  };
  const auto y = [this](std::size_t row) {
    return std::round(box.bottom() - box.height() * static_cast<double>(row) / static_cast<double>(rows));
  };
  return {QPointF(x(index % columns), y(index / columns + 1)),
          QPointF(x(index % columns + 1), y(index / columns))};
}

std::optional<std::size_t> CellGrid::cell_at(const QPointF& at) const {
  const double across = (at.x() - box.left()) / box.width();
  const double up = (box.bottom() - at.y()) / box.height();
  if (!(across >= 0 && across < 1 && up >= 0 && up < 1)) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(up * static_cast<double>(rows)) * columns +
         static_cast<std::size_t>(across * static_cast<double>(columns));
}

} // namespace ridgeline::widgets
