// A table of text that is replaced whole each second, without losing the reader's place.
#pragma once

#include "widgets/theme/controls.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

class RowsModel : public QAbstractTableModel {
public:
  struct Row {
    std::vector<std::string> cells;
    Tone tone = Tone::plain; // Of the last cell.
  };

  // A heading that starts with '>' is of a column aligned to the right.
  RowsModel(QStringList headings, QObject* parent)
      : QAbstractTableModel(parent), headings_(std::move(headings)) {}

  void show_rows(std::vector<Row> rows);

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role = Qt::DisplayRole) const override;
  [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override;

private:
  QStringList headings_;
  std::vector<Row> rows_;
};

} // namespace ridgeline::widgets
