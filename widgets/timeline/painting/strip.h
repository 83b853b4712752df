// One lane's picture, as a bar in each pixel column with names over them. On the screen it is written
// straight into pixels, with each name drawn once and kept: a rectangle and a text for each event would miss
// the `timeline` benchmark's frame. Any other painter gets real shapes and text.
#pragma once

#include "core/profiler/trace/trace.h"

#include <QFont>
#include <QImage>

#include <unordered_map>

namespace ridgeline::widgets {

class Strip {
public:
  // Sizes are in the device's pixels, of which `scale` make one of the painter's.
  void start(std::span<const QRgb> background, int height, double scale);
  // From `left` up to `right`: `solid` for this share of the height from the bottom, and `faint` over that.
  void fill(int left, int right, float share, QRgb solid, QRgb faint) {
    const int top =
        share >= 1
            ? 0
            : height_ - std::max(min_bar_, static_cast<int>(share * static_cast<float>(height_) + 0.499F));
    for (int x = left; x < right; ++x) {
      tops_[x] = top;
      solid_[x] = solid;
      faint_[x] = faint;
    }
  }
  // Where there is room for it.
  void write(int left, int right, const trace::Event& event, QRgb colour);
  void paint(QPainter& painter, const QPointF& at, const trace::Trace& trace);

private:
  struct Label {
    int left = 0;
    int room = 0;
    const trace::Event* event = nullptr;
    QRgb colour = 0;
  };
  struct Mask {
    QImage image;
    int whole_width = 0; // The image holds only as much as has been needed.
  };

  const Mask& mask_of(const Label& label, const trace::Trace& trace);
  void stamp(const Label& label, const Mask& mask);
  void paint_shapes(QPainter& painter, const QPointF& at, const trace::Trace& trace) const;

  int height_ = 0;
  int min_bar_ = 2;
  double scale_ = 1;
  std::vector<int> tops_;
  std::vector<QRgb> solid_;
  std::vector<QRgb> faint_;
  std::vector<Label> labels_;
  std::vector<QRgb> pixels_;
  std::unordered_map<trace::TextId, Mask> masks_; // So a strip serves one trace.
};

// A kernel's short name, a call's without its version, or else the name as it is; on one line.
[[nodiscard]] QString shown_name(const trace::Trace& trace, const trace::Event& event);

} // namespace ridgeline::widgets
