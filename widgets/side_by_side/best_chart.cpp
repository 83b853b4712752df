#include "widgets/side_by_side/best_chart.h"

#include "core/base/units.h"
#include "widgets/chart/bar.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

constexpr int best_row = 22;

} // namespace

BestChart::BestChart(Workspace& workspace) : PaintedChart("Best results"), workspace_(workspace) {}

void BestChart::show_studies(const std::vector<store::Study>& studies) {
  const bool computes = std::ranges::all_of(studies, has_gflops);
  const bool moves =
      std::ranges::all_of(studies, [](const store::Study& study) { return study.bytes.has_value(); });
  unit_ = computes ? "GFLOPS" : moves ? "GiB/s" : "";
  bars_.clear();
  for (const store::Study& study : studies) {
    const double time_s = study.best ? study.best->time_s : 0;
    bars_.push_back({study.id, study.title, study.task,
                     computes ? study.gflops(time_s).value_or(0)
                     : moves  ? study.gib_s(time_s).value_or(0)
                              : time_s});
  }
  setFixedHeight(best_row * std::max(static_cast<int>(bars_.size()), 2) + 4);
  update();
}

QString BestChart::why_empty() const {
  return !bars_.empty()                 ? ""
         : workspace_.studies().empty() ? "Start or import some studies, and compare them here."
                                        : "Tick some studies to put them side by side.";
}

void BestChart::paint(QPainter& painter) {
  const double maximum = std::ranges::max(bars_, {}, &Bar::figure).figure;
  const auto label = [](const Bar& bar) { return qs(fmt::format("#{}  {}", bar.study, bar.title)); };
  double room = 0;
  for (const Bar& bar : bars_) {
    room = std::max<double>(room, fontMetrics().horizontalAdvance(label(bar)));
  }
  room = std::min(room, width() * 0.45);
  QRectF box(8, 0, width() - 16, best_row);
  for (const Bar& bar : bars_) {
    paint_text(painter, {box.left(), box.top(), room, best_row}, Qt::AlignLeft, label(bar), colours().text);
    paint_bar(painter, box.adjusted(room + 16, 0, -104, 0), maximum > 0 ? bar.figure / maximum : 0,
              colours().accent, 10);
    paint_text(painter, box, Qt::AlignRight,
               bar.figure == 0
                   ? "no result"
                   : qs(unit_.empty() ? format_time(bar.figure) : format_number(bar.figure) + " " + unit_),
               bar.figure == 0 ? colours().muted : colours().text);
    box.translate(0, best_row);
  }
}

const BestChart::Bar* BestChart::bar_at(const QPointF& at) const {
  const auto row = static_cast<std::size_t>(std::max(at.y(), 0.0) / best_row);
  return row < bars_.size() ? &bars_[row] : nullptr;
}

QString BestChart::tip_at(const QPointF& at) const {
  const Bar* bar = bar_at(at);
  return bar != nullptr ? qs(bar->task + "\nClick to open the study.") : QString();
}

void BestChart::click(const QPointF& at) {
  if (const Bar* bar = bar_at(at)) {
    Q_EMIT workspace_.study_wanted(bar->study);
  }
}

std::string BestChart::csv() const {
  std::string text = fmt::format("study,task,{}\n", unit_.empty()       ? "time_s"
                                                    : unit_ == "GFLOPS" ? "gflops"
                                                                        : "gib_s");
  for (const Bar& bar : bars_) {
    text += fmt::format("{},{},{}\n", bar.study, csv_text(bar.task),
                        bar.figure > 0 ? fmt::format("{:.6g}", bar.figure) : "");
  }
  return text;
}

} // namespace ridgeline::widgets
