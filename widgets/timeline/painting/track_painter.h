// Paints one track's events or samples. It keeps what is costly to work out, for one trace.
#pragma once

#include "widgets/timeline/painting/coverage.h"
#include "widgets/timeline/painting/scene.h"
#include "widgets/timeline/painting/strip.h"

#include <array>

namespace ridgeline::widgets {

class TrackPainter {
public:
  // Before each picture's tracks.
  void start(const Scene& scene, const Ruler& ruler, double scale);
  void paint(QPainter& painter, const Scene& scene, const Row& row);
  // The least and the greatest of a counter, with 0 between them.
  [[nodiscard]] std::pair<double, double> extent_of(const Scene& scene, std::uint32_t track);

private:
  struct Shades {
    QRgb box = 0;
    QRgb bar = 0;
    QRgb faint = 0;
  };

  [[nodiscard]] static Shades shades_of(const QColor& hue);
  [[nodiscard]] QRgb colour_of(const trace::Trace& trace, const trace::Event& event);
  void fill_lane(const Scene& scene, std::uint32_t track, std::uint32_t lane);
  void mark_matches(const trace::Lane& lane, std::span<const std::uint32_t> found);
  void fill_counter(const Scene& scene, std::uint32_t track);

  double scale_ = 1;
  Viewport viewport_; // In the device's pixels.
  std::vector<QRgb> background_;
  std::array<Shades, 7> series_;
  Shades faded_;
  Coverage coverage_;
  Strip strip_;
  std::unordered_map<trace::TextId, std::optional<QRgb>> own_colours_; // By detail.
  QRgb own_colours_panel_ = 0;                                         // What those were blended with.
  std::unordered_map<std::uint32_t, std::pair<double, double>> extents_;
};

} // namespace ridgeline::widgets
