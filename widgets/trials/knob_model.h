// One trial's knobs beside the best trial's, with the differences marked.
#pragma once

#include "core/space/config.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

class KnobModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  // With an empty `best`, there is no column for it.
  void show_config(const std::vector<Knob>& knobs, const Config& own, const Config& best);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;

private:
  std::vector<Knob> knobs_;
  Config own_;
  Config best_;
};

} // namespace ridgeline::widgets
