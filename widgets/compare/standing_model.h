// A row for each strategy: its share of the optimum at a few budgets, and the time it takes to choose.
#pragma once

#include "widgets/compare/contest.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

// Up to five round budgets, ending with `trials`.
[[nodiscard]] std::vector<std::size_t> checkpoints(std::size_t trials);

class StandingModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  // The best at the last budget comes first.
  void show_contest(const Contest& contest);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;

private:
  struct Row {
    std::string strategy;
    std::vector<double> shares; // At each budget.
    double choose_s = 0;
  };

  std::vector<std::size_t> budgets_;
  std::vector<Row> rows_;
};

} // namespace ridgeline::widgets
