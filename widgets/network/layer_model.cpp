#include "widgets/network/layer_model.h"

#include "core/base/units.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

bool holds_figures(int column) {
  return column < LayerModel::name || column > LayerModel::by;
}

Tone tone_in(const Breakdown& breakdown, const network::Row& row, int column) {
  if (breakdown.is_being_tuned(row) && (column == LayerModel::name || column == LayerModel::by)) {
    return Tone::good;
  }
  if (column == LayerModel::by && row.by == "untuned") {
    return Tone::bad;
  }
  return column == LayerModel::name || column == LayerModel::share || column == LayerModel::time ||
                 column == LayerModel::gain || (column == LayerModel::by && row.by != "built-in")
             ? Tone::plain
             : Tone::muted;
}

} // namespace

void LayerModel::show_breakdown(Breakdown breakdown) {
  const bool is_alike = breakdown.shares.size() == breakdown_.shares.size();
  if (!is_alike) {
    beginResetModel();
  }
  breakdown_ = std::move(breakdown);
  largest_share_ = breakdown_.shares.empty() ? 0 : std::ranges::max(breakdown_.shares);
  if (!is_alike) {
    endResetModel();
  } else if (rowCount() > 0) {
    Q_EMIT dataChanged(index(0, 0), index(rowCount() - 1, columns - 1));
  }
}

int LayerModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(breakdown_.shares.size());
}

int LayerModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : columns;
}

std::optional<double> LayerModel::figure(int layer, int column) const {
  const network::Row& row = breakdown_.layer_report.rows[layer];
  const auto over_time = [&](double value) {
    return value > 0 && row.time_s > 0 ? std::optional(value / *row.time_s) : std::nullopt;
  };
  switch (column) {
  case step:
    return layer + 1;
  case batch:
    return static_cast<double>(row.batch);
  case share:
    return row.time_s ? std::optional(breakdown_.shares[layer]) : std::nullopt;
  case time:
    return row.time_s;
  case untuned:
    return row.by == "untuned" ? std::nullopt : row.untuned_s;
  case gain:
    return row.by == "untuned" ? std::nullopt : over_time(row.untuned_s.value_or(0));
  case vendor:
    return row.vendor_s;
  case gflops:
    return over_time(row.flops * 1e-9);
  default:
    return row.spent_s > 0 ? std::optional(row.spent_s) : std::nullopt;
  }
}

std::string LayerModel::text(int layer, int column) const {
  const network::Row& row = breakdown_.layer_report.rows[layer];
  if (!holds_figures(column)) {
    return column == name                   ? row.name
           : column == work                 ? row.title
           : column == layout               ? row.layout
           : breakdown_.is_being_tuned(row) ? "tuning…"
                                            : row.by;
  }
  const std::optional<double> value = figure(layer, column);
  return !value             ? ""
         : column < name    ? fmt::format("{}", *value)
         : column == share  ? fmt::format("{:.1f}%", 100 * *value)
         : column == gain   ? fmt::format("{:.2f}×", *value)
         : column == gflops ? format_number(*value)
                            : format_time(*value);
}

std::string LayerModel::tip(int layer, int column) const {
  const network::Row& row = breakdown_.layer_report.rows[layer];
  return column == name   ? row.name + "\n" + row.op
         : column == work ? (row.task.empty() ? row.title : row.task)
         : column == by   ? row.config
         : column == spent && row.trials > 0
             ? count_of(row.trials, "trial") + ", shared by every layer with this task"
             : "";
}

QVariant LayerModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) {
    return {};
  }
  const int layer = index.row();
  const int column = index.column();
  const network::Row& row = breakdown_.layer_report.rows[layer];
  switch (role) {
  case Qt::DisplayRole:
    return qs(text(layer, column)).simplified();
  case Qt::ToolTipRole:
    return tip(layer, column).empty() ? QVariant() : plain_tip(qs(tip(layer, column)));
  case Qt::TextAlignmentRole:
    return headerData(column, Qt::Horizontal, role);
  case Qt::DecorationRole:
    return column == share ? colour_of_layer(row) : QVariant();
  case tone_role:
    return static_cast<int>(tone_in(breakdown_, row, column));
  case key_role:
    return holds_figures(column) ? QVariant(figure(layer, column).value_or(0)) : qs(text(layer, column));
  case words_role:
    return qs(row.name + " " + row.op + " " + row.title + " " + row.layout + " " + row.by);
  case fill_role:
    return largest_share_ > 0 ? breakdown_.shares[layer] / largest_share_ : 0;
  default:
    return {};
  }
}

QVariant LayerModel::headerData(int column, Qt::Orientation orientation, int role) const {
  static const QStringList names{"#",    "batch",   "layer", "work",   "layout", "runs", "share",
                                 "time", "untuned", "gain",  "vendor", "GFLOPS", "spent"};
  if (orientation != Qt::Horizontal) {
    return {};
  }
  switch (role) {
  case Qt::DisplayRole:
    return names.value(column);
  case Qt::TextAlignmentRole:
    return static_cast<int>(holds_figures(column) ? Qt::AlignRight : Qt::AlignLeft);
  case Qt::InitialSortOrderRole:
    return column > by ? Qt::DescendingOrder : Qt::AscendingOrder;
  default:
    return {};
  }
}

} // namespace ridgeline::widgets
