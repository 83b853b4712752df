// The selected event's facts, and the way from it to a study.
#pragma once

#include "widgets/timeline/event_facts.h"
#include "widgets/timeline/painting/scene.h"
#include "widgets/timeline/report_model.h"

#include <QFrame>

class QLabel;
class QPushButton;
class QTableView;

namespace ridgeline::widgets {

class Workspace;

class EventPanel : public QFrame {
public:
  explicit EventPanel(Workspace& workspace);

  void show_selected(const Scene& scene);

private:
  void tune();

  Workspace& workspace_;
  QLabel* title_;
  QPushButton* tune_;
  ReportModel* model_;
  QTableView* table_;
  QLabel* hint_;
  Tunable tunable_;
};

} // namespace ridgeline::widgets
