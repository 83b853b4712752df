// The panel of a network's layers: their table, its filter, and the way to a layer's own study.
#pragma once

#include "widgets/network/layer_model.h"

#include <QFrame>

#include <functional>

class QLabel;
class QLineEdit;
class QPushButton;
class QSortFilterProxyModel;
class QTableView;

namespace ridgeline::widgets {

class Workspace;

class LayerTable : public QFrame {
public:
  // A layer is a position among the layer report's rows, or -1 for none.
  LayerTable(Workspace& workspace, std::function<void(int layer)> picked);

  void show_breakdown(Breakdown breakdown);
  // It keeps its address.
  [[nodiscard]] const Breakdown& breakdown() const { return model_->breakdown(); }
  void pick(int layer);
  void focus_filter();

protected:
  void resizeEvent(QResizeEvent* event) override;

private:
  [[nodiscard]] int picked() const;
  // 0 if the picked layer has none.
  [[nodiscard]] store::StudyId picked_study() const;
  void share_width();
  void show_pick();
  void open_picked();

  Workspace& workspace_;
  std::function<void(int)> picked_;
  LayerModel* model_;
  QSortFilterProxyModel* shown_;
  QTableView* table_;
  QLabel* tally_;
  QLabel* tuning_;
  QLineEdit* filter_;
  QPushButton* open_;
};

} // namespace ridgeline::widgets
