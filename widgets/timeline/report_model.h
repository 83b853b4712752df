// A trace's report as a table, sorted by its values rather than by their text.
#pragma once

#include "core/profiler/reports/report.h"

#include <QAbstractTableModel>

namespace ridgeline::widgets {

class ReportModel : public QAbstractTableModel {
public:
  using QAbstractTableModel::QAbstractTableModel;

  [[nodiscard]] const trace::Report& report() const { return report_; }
  void set_report(trace::Report report);
  [[nodiscard]] std::string csv() const;

  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  void sort(int column, Qt::SortOrder order) override;

private:
  [[nodiscard]] int side_of(int column) const;

  trace::Report report_;
};

} // namespace ridgeline::widgets
