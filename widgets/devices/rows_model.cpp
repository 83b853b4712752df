#include "widgets/devices/rows_model.h"

#include "widgets/theme/table.h"

namespace ridgeline::widgets {

void RowsModel::show_rows(std::vector<Row> rows) {
  const int count = static_cast<int>(rows.size());
  if (count > rowCount()) {
    beginInsertRows({}, rowCount(), count - 1);
    rows_ = std::move(rows);
    endInsertRows();
  } else if (count < rowCount()) {
    beginRemoveRows({}, count, rowCount() - 1);
    rows_ = std::move(rows);
    endRemoveRows();
  } else {
    rows_ = std::move(rows);
  }
  if (count > 0) {
    Q_EMIT dataChanged(index(0, 0), index(count - 1, columnCount() - 1));
  }
}

int RowsModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int RowsModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(headings_.size());
}

QVariant RowsModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) {
    return {};
  }
  const Row& row = rows_[index.row()];
  if (role == Qt::DisplayRole || role == Qt::ToolTipRole) {
    const QString text = qs(row.cells[index.column()]);
    return role == Qt::DisplayRole ? text : plain_tip(text);
  }
  if (role == tone_role) {
    return static_cast<int>(index.column() == columnCount() - 1 ? row.tone : Tone::plain);
  }
  return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
}

QVariant RowsModel::headerData(int column, Qt::Orientation orientation, int role) const {
  QString heading = orientation == Qt::Horizontal ? headings_.value(column) : QString();
  if (role == Qt::TextAlignmentRole) {
    return static_cast<int>(heading.startsWith('>') ? Qt::AlignRight : Qt::AlignLeft);
  }
  return role == Qt::DisplayRole ? heading.remove('>') : QVariant();
}

} // namespace ridgeline::widgets
