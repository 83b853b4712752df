// A column for each study, and a row for each figure and knob.
#pragma once

#include "core/tuner/analysis/side_by_side.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

class SideModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  void show_studies(const std::vector<store::Study>& studies);
  // 0 for the column of names.
  [[nodiscard]] store::StudyId study_at(int column) const { return column > 0 ? ids_.at(column - 1) : 0; }
  [[nodiscard]] std::string csv() const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;

private:
  std::vector<store::StudyId> ids_;
  std::vector<analysis::SideRow> rows_;
};

} // namespace ridgeline::widgets
