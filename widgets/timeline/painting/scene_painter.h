// Paints a whole timeline: the overview, the ruler, the rows, and over them the arrows and what is selected.
#pragma once

#include "widgets/timeline/painting/track_painter.h"

namespace ridgeline::widgets {

void paint_scene(QPainter& painter, const Scene& scene, TrackPainter& tracks);

} // namespace ridgeline::widgets
