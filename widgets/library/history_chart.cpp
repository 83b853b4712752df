#include "widgets/library/history_chart.h"

#include "core/base/units.h"
#include "core/tuner/study/study.h"
#include "widgets/chart/result_scale.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QDateTime>
#include <QPainter>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

QString date_of(const store::Study& study, const char* format) {
  return QDateTime::fromSecsSinceEpoch(static_cast<qint64>(study.created_unix_s)).toString(format);
}

} // namespace

HistoryChart::HistoryChart() : PaintedChart("History") {
  setAccessibleDescription("The result of each study of this task and device, oldest first.");
  setMinimumHeight(110);
}

void HistoryChart::show_studies(std::vector<store::Study> studies) {
  studies_ = std::move(studies);
  std::ranges::stable_sort(studies_, {}, &store::Study::created_unix_s);
  in_use_.clear();
  double highest = 0;
  for (std::size_t study = 0; study < studies_.size(); ++study) {
    const bool leads =
        study == 0 ||
        study::best_studies({studies_[in_use_.back()], studies_[study]}).back().id == studies_[study].id;
    in_use_.push_back(leads ? study : in_use_.back());
    highest = std::max(highest, figure(study));
  }
  scale_ = highest > 0 ? linear_scale(highest, 3) : Scale();
  update();
}

double HistoryChart::figure(std::size_t study) const {
  const double time_s = studies_[study].best->time_s;
  return has_gflops(studies_.front()) ? *studies_.front().gflops(time_s) : time_s * 1e3;
}

QString HistoryChart::why_empty() const {
  return studies_.size() > 1 ? ""
                             : "This is the only study of its task and device. Later ones will show here.";
}

QRectF HistoryChart::plot() const {
  return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance(tick_number(scale_.high)) + 14, 24, -8, -22);
}

QPointF HistoryChart::spot(std::size_t study) const {
  const QRectF box = plot();
  return {box.left() +
              box.width() * (static_cast<double>(study) + 0.5) / static_cast<double>(studies_.size()),
          box.bottom() - box.height() * figure(study) / scale_.high};
}

void HistoryChart::paint(QPainter& painter) {
  const QRectF box = plot();
  paint_text(painter, {8, 0, box.width(), 16}, Qt::AlignLeft,
             QString(studies_.front().recorded ? "recorded " : "") +
                 (has_gflops(studies_.front()) ? "GFLOPS" : "time, ms"),
             colours().muted);
  for (const double tick : scale_.ticks) {
    const double y = std::round(box.bottom() - box.height() * tick / scale_.high);
    painter.fillRect(QRectF(box.left(), y, box.width(), 1), colours().line);
    paint_text(painter, {8, y - 8, box.left() - 14, 16}, Qt::AlignRight, tick_number(tick), colours().muted);
  }
  const bool one_day = date_of(studies_.front(), "yyyyMMdd") == date_of(studies_.back(), "yyyyMMdd");
  const double label_width = fontMetrics().horizontalAdvance(one_day ? "00:00" : "0000-00-00") + 12;
  const std::size_t stride = label_stride(label_width, box.width() / static_cast<double>(studies_.size()));
  QPolygonF line;
  for (std::size_t study = 0; study < studies_.size(); ++study) {
    const QPointF at = spot(study);
    line << QPointF(at.x(), spot(in_use_[study - (study > 0 ? 1 : 0)]).y())
         << QPointF(at.x(), spot(in_use_[study]).y());
    if (study % stride == stride / 2) {
      paint_text(painter, {at.x() - label_width / 2, box.bottom() + 4, label_width, 16}, Qt::AlignHCenter,
                 date_of(studies_[study], one_day ? "HH:mm" : "yyyy-MM-dd"), colours().muted);
    }
  }
  painter.setPen(QPen(colours().accent, 2));
  painter.drawPolyline(line << QPointF(box.right(), line.back().y()));
  painter.setPen(Qt::NoPen);
  for (std::size_t study = 0; study < studies_.size(); ++study) {
    painter.setBrush(in_use_[study] == study ? colours().accent : colours().muted);
    painter.drawEllipse(spot(study), 4, 4);
  }
}

QString HistoryChart::tip_at(const QPointF& at) const {
  const double place =
      std::floor((at.x() - plot().left()) / plot().width() * static_cast<double>(studies_.size()));
  if (!(place >= 0 && place < static_cast<double>(studies_.size()))) {
    return {};
  }
  const store::Study& study = studies_[static_cast<std::size_t>(place)];
  return qs(short_name(study) + ": " + format_time(study.best->time_s)) + '\n' +
         date_of(study, "yyyy-MM-dd HH:mm");
}

std::string HistoryChart::csv() const {
  std::string text = "study,created_unix_s,time_s,ci_s\n";
  for (const store::Study& study : studies_) {
    text += fmt::format("{},{:.0f},{:.6g},{:.6g}\n", study.id, study.created_unix_s, study.best->time_s,
                        study.best->ci_s);
  }
  return text;
}

} // namespace ridgeline::widgets
