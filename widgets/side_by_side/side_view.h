// The Side by side view: the best results and configs of a few studies that the user ticks.
#pragma once

#include "core/library/store/records.h"
#include "widgets/state/view.h"

class QLabel;
class QListWidget;
class QTableView;

namespace ridgeline::widgets {

class BestChart;
class SideModel;
class Workspace;

class SideView : public View {
public:
  explicit SideView(Workspace& workspace);
  [[nodiscard]] Chart* chart() override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  void refresh();
  void list_studies();
  [[nodiscard]] std::vector<store::StudyId> usual_choice() const;

  Workspace& workspace_;
  QListWidget* list_;
  BestChart* chart_;
  SideModel* model_;
  QTableView* table_;
  std::vector<store::StudyId> ticked_; // In the order of the columns.
  bool chosen_ = false;                // The user has changed them.
};

} // namespace ridgeline::widgets
