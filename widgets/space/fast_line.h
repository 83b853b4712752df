// Antialiased lines, blended straight into an image. QPainter hands every long line to a pool of threads and
// waits for it, which was most of `brush_p95_ms_100k` in `window_bench`.
#pragma once

#include <QImage>
#include <QLineF>

namespace ridgeline::widgets {

// `image` is RGB32. `line` and `width` are in logical pixels. What falls outside the image is left out.
void blend_line(QImage& image, const QLineF& line, double width, const QColor& colour);

} // namespace ridgeline::widgets
