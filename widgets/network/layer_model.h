// The table of a network's layers. Its rows are the layer report's, in order, and a proxy sorts and filters
// them.
#pragma once

#include "widgets/network/breakdown.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

class LayerModel : public QAbstractTableModel {
public:
  enum Column : std::uint8_t {
    step,
    batch,
    name,
    work,
    layout,
    by,
    share,
    time,
    untuned,
    gain,
    vendor,
    gflops,
    spent,
    columns
  };
  // `key_role` is a cell's raw value, `words_role` all that a row is found by, and `fill_role` its time over
  // the longest.
  enum Role { key_role = Qt::UserRole + 2, words_role, fill_role };

  using QAbstractTableModel::QAbstractTableModel;

  // The rows stay where their number does, and so does the user's place among them.
  void show_breakdown(Breakdown breakdown);
  [[nodiscard]] const Breakdown& breakdown() const { return breakdown_; }

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;

private:
  [[nodiscard]] std::optional<double> figure(int layer, int column) const;
  [[nodiscard]] std::string text(int layer, int column) const;
  [[nodiscard]] std::string tip(int layer, int column) const;

  Breakdown breakdown_;
  double largest_share_ = 0;
};

} // namespace ridgeline::widgets
