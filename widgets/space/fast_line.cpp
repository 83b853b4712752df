#include "widgets/space/fast_line.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {

void blend_line(QImage& image, const QLineF& line, double width, const QColor& colour) {
  const double ratio = image.devicePixelRatio();
  QPointF from = line.p1() * ratio;
  QPointF to = line.p2() * ratio;
  // From here on, x is the direction in which the line runs furthest.
  const bool steep = std::abs(line.dy()) > std::abs(line.dx());
  if (steep) {
    from = from.transposed();
    to = to.transposed();
  }
  if (from.x() > to.x()) {
    std::swap(from, to);
  }
  if (!(to.x() > from.x())) {
    return;
  }
  const QSize size = steep ? image.size().transposed() : image.size();
  const qsizetype row = image.bytesPerLine() / 4;
  const qsizetype x_stride = steep ? row : 1;
  const qsizetype y_stride = steep ? 1 : row;
  auto* pixels = reinterpret_cast<QRgb*>(image.bits());
  const double slope = (to.y() - from.y()) / (to.x() - from.x());
  const double half = width * ratio * std::hypot(1, slope) / 2;
  const double opacity = 256 * colour.alphaF();
  const QRgb ink = colour.rgb();

  for (int x = std::max(0, qRound(from.x())); x < std::min(size.width(), qRound(to.x())); ++x) {
    const double middle = from.y() + slope * (x + 0.5 - from.x());
    const double top = std::max(middle - half, 0.0);
    const double bottom = std::min<double>(middle + half, size.height());
    for (int y = static_cast<int>(top); y < bottom; ++y) {
      const auto share = static_cast<QRgb>(opacity * (std::min(y + 1.0, bottom) - std::max<double>(y, top)));
      QRgb& pixel = pixels[x * x_stride + y * y_stride];
      const auto mix = [&](QRgb mask) {
        return ((ink & mask) * share + (pixel & mask) * (256 - share) + (0x808080 & mask)) >> 8 & mask;
      };
      pixel = 0xff000000 | mix(0xff00ff) | mix(0xff00);
    }
  }
}

} // namespace ridgeline::widgets
