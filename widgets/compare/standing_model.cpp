#include "widgets/compare/standing_model.h"

#include "core/base/units.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <algorithm>

namespace ridgeline::widgets {

std::vector<std::size_t> checkpoints(std::size_t trials) {
  std::vector<std::size_t> budgets;
  for (std::size_t decade = 10; decade < trials; decade *= 10) {
    for (const std::size_t factor : {1, 2, 5}) {
      if (factor * decade < trials) {
        budgets.push_back(factor * decade);
      }
    }
  }
  budgets.push_back(trials);
  return {budgets.end() - std::min<std::ptrdiff_t>(std::ssize(budgets), 5), budgets.end()};
}

void StandingModel::show_contest(const Contest& contest) {
  beginResetModel();
  budgets_ = checkpoints(contest.trials);
  rows_.clear();
  for (std::size_t standing = 0; standing < contest.standings.size(); ++standing) {
    Row row{.strategy = contest.standings[standing].contender.label(),
            .choose_s = contest.standings[standing].choose_s};
    for (const std::size_t budget : budgets_) {
      row.shares.push_back(contest.curve(standing).mean.at(budget - 1));
    }
    rows_.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows_, std::greater(), [](const Row& row) { return row.shares.back(); });
  endResetModel();
}

int StandingModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int StandingModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(budgets_.size()) + 2;
}

QVariant StandingModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) {
    return {};
  }
  const Row& row = rows_[index.row()];
  const int budget = index.column() - 1;
  const bool is_share = budget >= 0 && budget < std::ssize(budgets_);
  if (role == Qt::DisplayRole) {
    return is_share ? QString::number(row.shares[budget], 'f', 3)
                    : qs(budget < 0 ? row.strategy : format_time(row.choose_s));
  }
  if (role == tone_role) {
    const bool leads = is_share && std::ranges::none_of(rows_, [&](const Row& other) {
                         return other.shares[budget] > row.shares[budget];
                       });
    return static_cast<int>(leads ? Tone::good : is_share || budget < 0 ? Tone::plain : Tone::muted);
  }
  return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
}

QVariant StandingModel::headerData(int column, Qt::Orientation orientation, int role) const {
  if (orientation == Qt::Horizontal && role == Qt::DisplayRole) {
    return column <= 0 ? "strategy"
           : column > std::ssize(budgets_)
               ? "time to choose"
               : qs(count_of(static_cast<std::int64_t>(budgets_[column - 1]), "trial"));
  }
  return role == Qt::TextAlignmentRole ? static_cast<int>(column == 0 ? Qt::AlignLeft : Qt::AlignRight)
                                       : QVariant();
}

} // namespace ridgeline::widgets
