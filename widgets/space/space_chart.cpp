#include "widgets/space/space_chart.h"

#include "core/base/units.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <fmt/core.h>

namespace ridgeline::widgets {

SpaceChart::SpaceChart(const QString& name, Survey& survey, Selection& selection)
    : PaintedChart(name), survey_(survey), selection_(selection) {
  connect(&survey, &Survey::sliced, this, qOverload<>(&QWidget::update));
  connect(&selection, &Selection::pick_changed, this, qOverload<>(&QWidget::update));
}

QString SpaceChart::value_text(std::size_t of_knob, std::size_t position) const {
  return qs(to_string(knob(of_knob).values[position]));
}

double SpaceChart::widest_value(std::size_t of_knob, double maximum) const {
  const std::size_t count = knob(of_knob).values.size();
  double widest = 0;
  // From the top, where the longest numbers are, and only a sample of a long list.
  for (std::size_t back = 0; back < count; back += 1 + count / 32) {
    widest = std::max<double>(widest, fontMetrics().horizontalAdvance(value_text(of_knob, count - 1 - back)));
  }
  return std::min(widest, maximum);
}

QString SpaceChart::setting_text(std::size_t of_knob, std::size_t position) const {
  return qs(knob(of_knob).name) + " = " + value_text(of_knob, position);
}

QString SpaceChart::group_text(const analysis::Group& group) const {
  if (!group.best) {
    return group.trials == 0 ? "not measured" : qs(count_of(group.trials, "trial") + ", filtered out");
  }
  QString text = qs(count_of(group.ok + group.failed, "trial") +
                    (group.failed > 0 ? ", " + format_count(group.failed) + " failed" : ""));
  if (group.ok > 0) {
    text += "\nbest " + slices().scale.describe(group.best_s) + "\nmedian " +
            slices().scale.describe(group.median_s) + (selection_.study().recorded ? "\nrecorded" : "");
  }
  return text;
}

void SpaceChart::paint_values(QPainter& painter, std::size_t of_knob, const QRectF& box) const {
  const std::size_t count = knob(of_knob).values.size();
  const double step = box.width() / static_cast<double>(count);
  const double widest = widest_value(of_knob, std::max(48.0, step - 6));
  for (std::size_t position = 0; position < count; position += label_stride(widest + 5, step)) {
    const double middle = box.left() + (static_cast<double>(position) + 0.5) * step;
    paint_text(painter, {middle - widest / 2, box.top(), widest, box.height()}, Qt::AlignHCenter,
               value_text(of_knob, position), colours().muted);
  }
}

void SpaceChart::pick(std::size_t index) {
  selection_.pick(selection_.trials()[index].number);
}

std::string group_csv(const analysis::Group& group) {
  if (group.ok == 0) {
    return fmt::format("0,{},,,,", group.failed);
  }
  return fmt::format("{},{},{:.6g},{:.6g},{:.6g},{:.6g}", group.ok, group.failed, group.best_s,
                     group.lower_quartile_s, group.median_s, group.upper_quartile_s);
}

} // namespace ridgeline::widgets
