#include "widgets/timeline/painting/strip.h"

#include "core/profiler/trace/names.h"
#include "widgets/theme/controls.h"

#include <QPaintEngine>
#include <QPainter>

namespace ridgeline::widgets {
namespace {

constexpr double label_inset = 4;
constexpr double min_label = 20;
constexpr double fade_width = 12;
constexpr std::size_t max_masks = 4096;
constexpr std::size_t max_letters = 400;

// `amount` is out of 256.
inline QRgb mixed(QRgb under, QRgb over, unsigned amount) {
  const auto channels = [&](unsigned mask) {
    return ((under & mask) * (256 - amount) + (over & mask) * amount) >> 8 & mask;
  };
  return 0xff000000 | channels(0xff00ff) | channels(0x00ff00);
}

} // namespace

QString shown_name(const trace::Trace& trace, const trace::Event& event) {
  const std::string_view name = trace.text(event.name);
  const std::string shown(event.kind == trace::Kind::kernel ? trace::short_name(trace::demangled(name))
                          : event.kind == trace::Kind::api  ? trace::without_version(name)
                                                            : name);
  return qs(shown.substr(0, max_letters)).simplified();
}

void Strip::start(std::span<const QRgb> background, int height, double scale) {
  if (scale != scale_) {
    masks_.clear();
  }
  height_ = height;
  scale_ = scale;
  min_bar_ = qRound(2 * scale);
  faint_.assign(background.begin(), background.end());
  solid_.resize(background.size());
  tops_.assign(background.size(), height);
  labels_.clear();
}

void Strip::write(int left, int right, const trace::Event& event, QRgb colour) {
  const int inset = qRound(label_inset * scale_);
  if (const int room = right - left - inset - inset / 2; room >= min_label * scale_) {
    labels_.push_back({left + inset, room, &event, colour});
  }
}

const Strip::Mask& Strip::mask_of(const Label& label, const trace::Trace& trace) {
  if (masks_.size() > max_masks) {
    masks_.clear();
  }
  Mask& mask = masks_[label.event->name];
  if (mask.image.isNull() || mask.image.width() < std::min(label.room, mask.whole_width)) {
    const QString text = shown_name(trace, *label.event);
    const QFont font = font_for(Text::caption);
    mask.whole_width = qRound(QFontMetricsF(font).horizontalAdvance(text) * scale_) + 1;
    QImage drawn(std::min(mask.whole_width, 4 * label.room), height_, QImage::Format_ARGB32_Premultiplied);
    drawn.setDevicePixelRatio(scale_);
    drawn.fill(Qt::transparent);
    QPainter painter(&drawn);
    painter.setFont(font);
    painter.drawText(QRectF(0, 0, mask.whole_width, height_ / scale_),
                     Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, text);
    painter.end();
    mask.image = drawn.convertToFormat(QImage::Format_Alpha8);
  }
  return mask;
}

// A name that does not fit fades out.
void Strip::stamp(const Label& label, const Mask& mask) {
  const int width = std::min(label.room, mask.image.width());
  const int fade = mask.whole_width > label.room ? qRound(fade_width * scale_) : 1;
  const int fade_step = 256 / fade;
  const QRgb colour = label.colour;
  for (int y = 0; y < std::min(height_, mask.image.height()); ++y) {
    const uchar* ink = mask.image.constScanLine(y);
    QRgb* line = &pixels_[y * tops_.size() + label.left];
    for (int x = 0; x < width; ++x) {
      line[x] = mixed(line[x], colour, ink[x] * std::min(256, (width - x) * fade_step) >> 8);
    }
  }
}

void Strip::paint(QPainter& painter, const QPointF& at, const trace::Trace& trace) {
  if (painter.paintEngine()->type() != QPaintEngine::Raster) {
    paint_shapes(painter, at, trace);
    return;
  }
  const auto width = static_cast<int>(tops_.size());
  pixels_.resize(tops_.size() * height_);
  for (int y = 0; y < height_; ++y) {
    QRgb* line = &pixels_[y * tops_.size()];
    for (int x = 0; x < width; ++x) {
      const QRgb solid = solid_[x];
      const QRgb faint = faint_[x];
      line[x] = y >= tops_[x] ? solid : faint;
    }
  }
  for (const Label& label : labels_) {
    stamp(label, mask_of(label, trace));
  }
  QImage image(reinterpret_cast<uchar*>(pixels_.data()), width, height_, QImage::Format_RGB32);
  image.setDevicePixelRatio(scale_);
  painter.drawImage(at, image);
}

void Strip::paint_shapes(QPainter& painter, const QPointF& at, const trace::Trace& trace) const {
  const auto box = [&](int left, int right, int top, int bottom) {
    return QRectF(at + QPointF(left, top) / scale_, at + QPointF(right, bottom) / scale_);
  };
  const auto look = [this](int x) { return std::tuple(tops_[x], solid_[x], faint_[x]); };
  for (int left = 0, right = 0; left < std::ssize(tops_); left = right) {
    while (++right < std::ssize(tops_) && look(right) == look(left)) {
    }
    if (tops_[left] > 0 && tops_[left] < height_) {
      painter.fillRect(box(left, right, 0, tops_[left]), QColor(faint_[left]));
    }
    if (tops_[left] < height_) {
      painter.fillRect(box(left, right, tops_[left], height_), QColor(solid_[left]));
    }
  }
  for (const Label& label : labels_) {
    const QRectF place = box(label.left, label.left + label.room, 0, height_);
    painter.setPen(QColor(label.colour));
    painter.drawText(place, Qt::AlignVCenter | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(shown_name(trace, *label.event), Qt::ElideRight,
                                                      static_cast<int>(place.width())));
  }
}

} // namespace ridgeline::widgets
