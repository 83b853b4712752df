#include "widgets/library/result_model.h"

#include "core/base/clock.h"
#include "core/base/units.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::widgets {
namespace {

bool is_figure(int column) {
  return column >= ResultModel::gflops && column <= ResultModel::age;
}

// 0 where there is none.
double figure_in(const store::Study& study, int column) {
  const store::Best& best = *study.best;
  return column == ResultModel::gflops     ? study.gflops(best.time_s).value_or(0)
         : column == ResultModel::time     ? best.time_s
         : column == ResultModel::interval ? 100 * best.ci_s / best.time_s
         : column == ResultModel::vendor   ? study.vendor_ratio().value_or(0)
                                           : -study.created_unix_s;
}

std::string text_in(const ResultRow& row, int column) {
  const store::Study& study = row.best();
  const double figure = figure_in(study, column);
  switch (column) {
  case ResultModel::task:
    return study.title;
  case ResultModel::device:
    return device_text(study);
  case ResultModel::gflops:
    return figure > 0 ? format_number(figure) : "";
  case ResultModel::time:
    return format_time(figure);
  case ResultModel::interval:
    return figure > 0 ? fmt::format("{:.1f}%", figure) : "";
  case ResultModel::vendor:
    return study.vendor_ratio_text();
  case ResultModel::age:
    return results::age_of(study, now_unix_s());
  default:
    return (study.recorded ? "recorded, " : row.stale.empty() ? "" : "stale, ") + results::origin_of(study);
  }
}

} // namespace

void ResultModel::show_rows(ResultRows rows, results::Query query) {
  beginResetModel();
  rows_ = std::move(rows);
  query_ = std::move(query);
  shown_.clear();
  for (std::size_t row = 0; rows_ && row < rows_->size(); ++row) {
    if (query_.admits((*rows_)[row].facets)) {
      shown_.push_back(&(*rows_)[row]);
    }
  }
  if (sorted_by_ >= 0) {
    std::vector<std::tuple<double, std::string, const ResultRow*>> keyed;
    for (const ResultRow* row : shown_) {
      keyed.emplace_back(is_figure(sorted_by_) ? figure_in(row->best(), sorted_by_) : 0,
                         is_figure(sorted_by_) ? "" : text_in(*row, sorted_by_), row);
    }
    order_ == Qt::AscendingOrder ? std::ranges::sort(keyed) : std::ranges::sort(keyed, std::greater());
    std::ranges::transform(keyed, shown_.begin(), [](const auto& each) { return std::get<2>(each); });
  }
  endResetModel();
}

void ResultModel::sort(int column, Qt::SortOrder order) {
  sorted_by_ = column;
  order_ = order;
  show_rows(rows_, query_);
}

const ResultRow* ResultModel::row_at(int row) const {
  return row >= 0 && row < rowCount() ? shown_[row] : nullptr;
}

int ResultModel::row_of(store::StudyId id) const {
  const auto found = std::ranges::find_if(shown_, [id](const ResultRow* row) {
    return std::ranges::count(row->studies, id, &store::Study::id) > 0;
  });
  return found == shown_.end() ? -1 : static_cast<int>(found - shown_.begin());
}

int ResultModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(shown_.size());
}

int ResultModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : columns;
}

QVariant ResultModel::data(const QModelIndex& index, int role) const {
  const ResultRow* row = row_at(index.row());
  const int column = index.column();
  if (row == nullptr) {
    return {};
  }
  switch (role) {
  case Qt::DisplayRole:
    return qs(text_in(*row, column));
  case Qt::ToolTipRole:
    return is_figure(column) ? QVariant() : plain_tip(qs(text_in(*row, column)));
  case Qt::TextAlignmentRole:
    return headerData(column, Qt::Horizontal, role);
  case tone_role:
    return static_cast<int>(column == origin && !row->stale.empty()                   ? Tone::bad
                            : column == vendor && figure_in(row->best(), vendor) >= 1 ? Tone::good
                            : column == task || column == gflops || column == time    ? Tone::plain
                                                                                      : Tone::muted);
  default:
    return {};
  }
}

QVariant ResultModel::headerData(int column, Qt::Orientation orientation, int role) const {
  static const QStringList names{"task", "device", "GFLOPS", "time", "±", "vendor", "age", "origin"};
  if (orientation != Qt::Horizontal) {
    return {};
  }
  if (role == Qt::InitialSortOrderRole) {
    return column == gflops || column == vendor ? Qt::DescendingOrder : Qt::AscendingOrder;
  }
  return role == Qt::DisplayRole ? QVariant(names.value(column))
         : role == Qt::TextAlignmentRole
             ? QVariant(static_cast<int>(is_figure(column) ? Qt::AlignRight : Qt::AlignLeft))
             : QVariant();
}

} // namespace ridgeline::widgets
