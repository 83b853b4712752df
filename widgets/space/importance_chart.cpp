#include "widgets/space/importance_chart.h"

#include "widgets/state/study_facts.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QPainter>

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

constexpr int bar_row = 22;
constexpr int key_row = 18;
constexpr double min_pair_share = 0.05;

QString percent(double share) {
  return qs(analysis::format_share(share));
}

QColor together_colour() {
  return blend(colours().panel, colours().accent, 0.42F);
}

} // namespace

std::vector<ImportanceRow> importance_rows(const analysis::Importance& importance, std::size_t maximum) {
  std::vector<ImportanceRow> rows;
  for (const analysis::KnobShare& knob : importance.knobs) {
    rows.push_back(knob.is_known()
                       ? ImportanceRow{.knob = knob.knob, .alone = knob.alone, .together = knob.together}
                       : ImportanceRow{.knob = knob.knob});
  }
  std::vector<ImportanceRow> pairs;
  for (const analysis::PairShare& pair : importance.pairs) {
    if (pair.share >= min_pair_share && pairs.size() < std::min<std::size_t>(maximum / 4, 2)) {
      pairs.push_back({.knob = pair.first, .partner = pair.second, .together = pair.share});
    }
  }
  rows.resize(std::min(rows.size(), maximum - pairs.size()));
  rows.insert(rows.end(), pairs.begin(), pairs.end());
  return rows;
}

ImportanceChart::ImportanceChart(Survey& survey, Selection& selection)
    : SpaceChart("Knob importance", survey, selection) {
  connect(&survey, &Survey::weighed, this, [this] {
    QStringList words;
    for (const ImportanceRow& row : rows()) {
      words << name_of(row) + ' ' + figure_of(row);
    }
    setAccessibleDescription(words.join(", "));
    update();
  });
}

QString ImportanceChart::why_empty() const {
  const auto& importance = survey_.importance();
  if (const QString why = SpaceChart::why_empty(); !why.isEmpty() || !importance) {
    return why.isEmpty() ? "Weighing the knobs…" : why;
  }
  if (importance->trials < analysis::min_trials_for_importance) {
    return qs(fmt::format("This needs {} ok trials, and has {}.", analysis::min_trials_for_importance,
                          importance->trials));
  }
  const auto stands_out = [](const analysis::KnobShare& knob) { return knob.is_known() && knob.total() > 0; };
  if (std::ranges::any_of(importance->knobs, stands_out)) {
    return {};
  }
  const std::string trials = count_of(importance->trials, "ok trial");
  return qs(std::ranges::all_of(importance->knobs, &analysis::KnobShare::is_known)
                ? "No knob stands out from the noise in " + trials + "."
                : "Too few trials to tell which knobs matter: none stands out in " + trials + ".");
}

std::vector<ImportanceRow> ImportanceChart::rows() const {
  return importance_rows(survey_.importance().value_or(analysis::Importance()),
                         std::max(1, (height() - key_row) / bar_row));
}

std::optional<ImportanceRow> ImportanceChart::row_at(const QPointF& at) const {
  const std::vector<ImportanceRow> shown = rows();
  const auto row = static_cast<std::size_t>(std::max(0.0, at.y()) / bar_row);
  return row < shown.size() ? std::optional(shown[row]) : std::nullopt;
}

const analysis::KnobShare* ImportanceChart::share_of(const ImportanceRow& row) const {
  return row.partner ? nullptr
                     : &*std::ranges::find(survey_.importance()->knobs, row.knob, &analysis::KnobShare::knob);
}

QString ImportanceChart::figure_of(const ImportanceRow& row) const {
  const analysis::KnobShare* share = share_of(row);
  return share != nullptr ? qs(describe_share(*share, selection_.study().knobs)) : percent(row.together);
}

QString ImportanceChart::name_of(const ImportanceRow& row) const {
  const std::vector<Knob>& knobs = selection_.study().knobs;
  return qs(knobs[row.knob].name + (row.partner ? " × " + knobs[*row.partner].name : ""));
}

void ImportanceChart::paint(QPainter& painter) {
  const double across = width() - 16;
  const double longest =
      std::ranges::max(survey_.importance()->knobs, {}, &analysis::KnobShare::total).total();
  double top = 1;
  for (const ImportanceRow& row : rows()) {
    const QRectF line(8, top, across, 15);
    // A long figure gives way to the name.
    const double name_width =
        std::min<double>(fontMetrics().horizontalAdvance(name_of(row)) + 2, across - 32);
    paint_text(painter, line.adjusted(0, 0, -32, 0), Qt::AlignLeft, name_of(row),
               row.partner || row.alone + row.together == 0 ? colours().muted : colours().text);
    paint_text(painter, line.adjusted(name_width + 4, 0, 0, 0), Qt::AlignRight, figure_of(row),
               colours().muted);
    painter.setPen(Qt::NoPen);
    for (const auto& [share, colour] : {std::pair(longest, blend(colours().panel, colours().line, 0.6F)),
                                        {row.alone + row.together, together_colour()},
                                        {row.alone, colours().accent}}) {
      painter.setBrush(colour);
      painter.drawRoundedRect(QRectF(8, line.bottom() + 1, across * share / longest, 4), 2, 2);
    }
    top += bar_row;
  }

  QRectF key(8, height() - key_row + 1, across, key_row - 1);
  for (const auto& [name, colour] : {std::pair("alone", colours().accent), {"in pairs", together_colour()}}) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(key.left(), key.center().y() - 2, 10, 4), 2, 2);
    paint_text(painter, key.adjusted(14, 0, 0, 0), Qt::AlignLeft, name, colours().muted);
    key.setLeft(key.left() + 22 + fontMetrics().horizontalAdvance(name));
  }
  paint_text(painter, key, Qt::AlignRight, "fit " + percent(1 - survey_.importance()->unexplained),
             colours().muted);
}

QString ImportanceChart::tip_at(const QPointF& at) const {
  const auto row = row_at(at);
  if (!row) {
    const analysis::Importance& importance = *survey_.importance();
    return "Knobs and pairs explain " + percent(1 - importance.unexplained) +
           " of the variance of log time in " + qs(count_of(importance.trials, "ok trial")) +
           ".\nThe rest is noise, or takes three or more knobs together.";
  }
  if (row->partner) {
    return name_of(*row) + '\n' + percent(row->together) +
           " beyond what each does alone\nClick for their heatmap";
  }
  if (const analysis::KnobShare& share = *share_of(*row); !share.is_known()) {
    return name_of(*row) + '\n' +
           (share.tied_to ? qs("Some of its values were tried only with some of " +
                               selection_.study().knobs[*share.tied_to].name + "'s, which has the credit")
                          : "Too few trials to tell whether it matters") +
           "\nClick for its effect";
  }
  return name_of(*row) + '\n' + percent(row->alone) + " alone, " + percent(row->together) +
         " in pairs\nClick for its effect";
}

void ImportanceChart::click(const QPointF& at) {
  if (const auto row = row_at(at); row && row->partner) {
    survey_.choose_across(row->knob);
    survey_.choose_up(*row->partner);
  } else if (row) {
    survey_.choose_effect(row->knob);
  }
}

std::string ImportanceChart::csv() const {
  const std::vector<Knob>& knobs = selection_.study().knobs;
  const analysis::Importance importance = survey_.importance().value_or(analysis::Importance());
  std::string text = "knob,with,alone,in_pairs\n";
  for (const analysis::KnobShare& each : importance.knobs) {
    text += csv_text(knobs[each.knob].name) +
            (each.is_known() ? fmt::format(",,{:.4f},{:.4f}\n", each.alone, each.together) : ",,,\n");
  }
  for (const analysis::PairShare& pair : importance.pairs) {
    text += fmt::format("{},{},,{:.4f}\n", csv_text(knobs[pair.first].name),
                        csv_text(knobs[pair.second].name), pair.share);
  }
  return text;
}

} // namespace ridgeline::widgets
