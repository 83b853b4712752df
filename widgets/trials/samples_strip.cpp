#include "widgets/trials/samples_strip.h"

#include "core/base/units.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <algorithm>

namespace ridgeline::widgets {

SamplesStrip::SamplesStrip() {
  setAccessibleName("Samples");
  setToolTip(plain_tip("The samples as the clock gave them. The trial's time is its undisturbed one, so it "
                       "lies below them if the "
                       "machine was slow just then."));
  setFixedHeight(48);
}

void SamplesStrip::set_samples(const std::vector<double>& samples_s) {
  if (samples_s != samples_s_) {
    samples_s_ = samples_s;
    update();
  }
  setHidden(samples_s.size() < 2);
}

void SamplesStrip::paintEvent(QPaintEvent*) {
  if (samples_s_.empty()) {
    return;
  }
  constexpr int bins = 21;
  const auto [minimum, maximum] = std::ranges::minmax(samples_s_);
  std::array<int, bins> counts{};
  for (const double sample : samples_s_) {
    ++counts.at(maximum > minimum
                    ? std::min(bins - 1, static_cast<int>((sample - minimum) / (maximum - minimum) * bins))
                    : bins / 2);
  }

  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  const double foot = height() - 18;
  const double pitch = (width() + 2.0) / bins;
  for (int bin = 0; bin < bins; ++bin) {
    const double tall = std::max(2.0, foot * counts[bin] / std::ranges::max(counts));
    painter.setBrush(counts[bin] > 0 ? blend(colours().panel, colours().accent, 0.7F) : colours().line);
    painter.drawRoundedRect(QRectF(bin * pitch, foot - tall, pitch - 2, tall), 1, 1);
  }
  painter.setFont(font_for(Text::caption));
  painter.setPen(colours().muted);
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft, qs(format_time(minimum)));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignHCenter, "raw samples");
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight, qs(format_time(maximum)));
}

} // namespace ridgeline::widgets
