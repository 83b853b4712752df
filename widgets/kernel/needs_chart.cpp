#include "widgets/kernel/needs_chart.h"

#include "core/base/units.h"
#include "widgets/chart/bar.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

constexpr int need_row = 18;
constexpr int max_needs = 6;

} // namespace

NeedsChart::NeedsChart() : PaintedChart("Estimated bytes and time") {
  setFixedHeight(need_row * max_needs + 2);
}

void NeedsChart::show_needs(std::vector<analysis::Need> needs, double time_s, const QString& if_none) {
  needs_ = std::move(needs);
  time_s_ = time_s;
  if_none_ = if_none.isEmpty() ? " " : if_none;
  update();
}

void NeedsChart::paint(QPainter& painter) {
  const double longest_s = std::ranges::max(needs_, {}, &analysis::Need::time_s).time_s;
  QRectF box(8, 0, width() - 16, need_row);
  for (const analysis::Need& need : needs_) {
    const bool leads = need.time_s > 0 && need.time_s == longest_s;
    const QColor ink = leads ? colours().text : colours().muted;
    paint_text(painter, box, Qt::AlignLeft, qs(need.name), ink);
    if (need.is_level) {
      paint_text(painter, {box.left() + 48, box.top(), 68, need_row}, Qt::AlignRight,
                 qs(format_bytes(need.bytes)), ink);
    }
    paint_bar(painter, box.adjusted(126, 0, -42, 0), need.time_s / time_s_,
              leads ? colours().accent : blend(colours().panel, colours().accent, 0.5F));
    if (need.time_s > 0) {
      paint_text(painter, box, Qt::AlignRight, QString::number(100 * need.time_s / time_s_, 'f', 0) + "%",
                 ink);
    }
    box.translate(0, need_row);
  }
}

QString NeedsChart::tip_at(const QPointF& at) const {
  const auto row = static_cast<std::size_t>(std::max(at.y(), 0.0) / need_row);
  if (row >= needs_.size() || needs_[row].time_s == 0) {
    return {};
  }
  const analysis::Need& need = needs_[row];
  return qs(fmt::format("{}: an estimated {}{}\nThe trial took {}", need.name, format_time(need.time_s),
                        need.ceiling.empty() ? "" : " at the measured " + need.ceiling,
                        format_time(time_s_)));
}

std::string NeedsChart::csv() const {
  std::string text = "part,estimated_bytes,estimated_time_s\n";
  for (const analysis::Need& need : needs_) {
    text += fmt::format("{},{},{:.6g}\n", need.name, need.is_level ? fmt::format("{:.0f}", need.bytes) : "",
                        need.time_s);
  }
  return text;
}

} // namespace ridgeline::widgets
