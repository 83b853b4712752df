#include "widgets/trials/trial_model.h"

#include "core/base/units.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <algorithm>

namespace ridgeline::widgets {
namespace {

// More new trials than this reset the model, rather than being inserted one by one.
constexpr std::size_t max_insertions = 64;

QVariant alignment_of(int column) {
  return static_cast<int>(column == TrialModel::status_column ? Qt::AlignLeft : Qt::AlignRight);
}

} // namespace

TrialModel::TrialModel(const Selection& selection, QObject* parent)
    : QAbstractTableModel(parent), selection_(selection) {
  connect(&selection, &Selection::replaced, this, [this] { reset(true); });
  connect(&selection, &Selection::revised, this, [this] { reset(true); });
  connect(&selection, &Selection::filter_changed, this, [this] { reset(false); });
  connect(&selection, &Selection::extended, this, &TrialModel::catch_up);
  reset(true);
}

TrialModel::Entry TrialModel::entry_for(std::size_t index) const {
  const Trial& trial = selection_.trials()[index];
  double key = 0;
  if (sort_column_ == number_column) {
    key = static_cast<double>(trial.number);
  } else if (sort_column_ == status_column) {
    key = static_cast<double>(trial.status);
  } else if (sort_column_ >= first_knob_column) {
    key = trial.config.at(sort_column_ - first_knob_column);
  } else if (trial.status == Status::ok) {
    key = sort_column_ == time_column       ? trial.time_s
          : gauge_.work > 0 || gauge_.timed ? -trial.cost()
                                            : trial.cost();
  } else {
    return {std::numeric_limits<double>::infinity(), static_cast<std::uint32_t>(index)};
  }
  return {order_ == Qt::AscendingOrder ? key : -key, static_cast<std::uint32_t>(index)};
}

void TrialModel::sort_added() {
  const auto old = std::ssize(sorted_);
  for (std::size_t index = sorted_.size(); index < selection_.trials().size(); ++index) {
    sorted_.push_back(entry_for(index));
  }
  std::sort(sorted_.begin() + old, sorted_.end());
  std::inplace_merge(sorted_.begin(), sorted_.begin() + old, sorted_.end());
}

void TrialModel::reset(bool sort_afresh) {
  beginResetModel();
  gauge_ = Gauge::of(selection_.study());
  columns_ = first_knob_column + static_cast<int>(selection_.study().knobs.size());
  if (sort_column_ >= columns_) {
    sort_column_ = gflops_column;
    order_ = Qt::DescendingOrder;
  }
  if (sort_afresh) {
    sorted_.clear();
  }
  sort_added();
  rows_.clear();
  std::ranges::copy_if(sorted_, std::back_inserter(rows_),
                       [this](const Entry& entry) { return selection_.passes(entry.index); });
  best_ = selection_.study().best ? selection_.study().best->trial : 0;
  endResetModel();
}

void TrialModel::catch_up() {
  const std::size_t first = sorted_.size();
  if (selection_.trials().size() - first > max_insertions) {
    reset(false);
    return;
  }
  sort_added();
  for (std::size_t index = first; index < sorted_.size(); ++index) {
    if (selection_.passes(index)) {
      const Entry entry = entry_for(index);
      const auto row = static_cast<int>(std::lower_bound(rows_.begin(), rows_.end(), entry) - rows_.begin());
      beginInsertRows({}, row, row);
      rows_.insert(rows_.begin() + row, entry);
      endInsertRows();
    }
  }
  const std::int64_t best = selection_.study().best ? selection_.study().best->trial : 0;
  if (std::exchange(best_, best) != best && !rows_.empty()) {
    Q_EMIT dataChanged(index(0, status_column), index(rowCount() - 1, status_column));
  }
}

void TrialModel::sort(int column, Qt::SortOrder order) {
  if (column >= 0 && (column != sort_column_ || order != order_)) {
    sort_column_ = column;
    order_ = order;
    reset(true);
  }
}

const Trial& TrialModel::trial_at(int row) const {
  return selection_.trials()[rows_.at(row).index];
}

int TrialModel::row_of(const Trial& trial) const {
  const auto& trials = selection_.trials();
  const Entry entry =
      entry_for(std::ranges::lower_bound(trials, trial.number, {}, &Trial::number) - trials.begin());
  const auto found = std::lower_bound(rows_.begin(), rows_.end(), entry);
  return found != rows_.end() && found->index == entry.index ? static_cast<int>(found - rows_.begin()) : -1;
}

int TrialModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int TrialModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : columns_;
}

QString TrialModel::text_of(const Trial& trial, int column) const {
  const store::Study& study = selection_.study();
  const bool ok = trial.status == Status::ok;
  switch (column) {
  case number_column:
    return qs(format_count(trial.number));
  case status_column:
    return trial.number == best_ ? "best" : to_string(trial.status);
  case gflops_column:
    return ok && !gauge_.is_time() ? qs(gauge_.text(gauge_.figure(trial.cost()))) : "–";
  case time_column:
    return ok ? qs(format_time(trial.time_s)) : "–";
  default:
    const auto knob = static_cast<std::size_t>(column - first_knob_column);
    return qs(to_string(study.knobs.at(knob).values.at(trial.config.at(knob))));
  }
}

QVariant TrialModel::data(const QModelIndex& index, int role) const {
  // While the study is being replaced, the rows outlast their trials for a moment.
  if (!index.isValid() || rows_[index.row()].index >= selection_.trials().size()) {
    return {};
  }
  const Trial& trial = trial_at(index.row());
  if (role == Qt::DisplayRole) {
    return text_of(trial, index.column());
  }
  if (role == Qt::TextAlignmentRole) {
    return alignment_of(index.column());
  }
  if (role == tone_role && index.column() == status_column) {
    return static_cast<int>(trial.status != Status::ok ? Tone::bad
                            : trial.number == best_    ? Tone::good
                                                       : Tone::muted);
  }
  if (role == tone_role) {
    return static_cast<int>(index.column() == number_column ? Tone::muted : Tone::plain);
  }
  return {};
}

QVariant TrialModel::headerData(int column, Qt::Orientation orientation, int role) const {
  const std::vector<Knob>& knobs = selection_.study().knobs;
  if (orientation != Qt::Horizontal || column < 0 || column >= first_knob_column + std::ssize(knobs)) {
    return {};
  }
  const Knob* knob = column >= first_knob_column ? &knobs[column - first_knob_column] : nullptr;
  if (role == Qt::DisplayRole && column == time_column && selection_.study().recorded) {
    return "recorded time";
  }
  if (role == Qt::DisplayRole && column == gflops_column && !gauge_.is_time()) {
    return qs(gauge_.name);
  }
  if (role == Qt::DisplayRole) {
    return knob != nullptr ? qs(knob->name) : std::array{"#", "status", "GFLOPS", "time"}.at(column);
  }
  if (role == Qt::ToolTipRole && knob != nullptr) {
    return plain_tip(qs(knob->help));
  }
  return role == Qt::TextAlignmentRole ? alignment_of(column) : QVariant();
}

} // namespace ridgeline::widgets
