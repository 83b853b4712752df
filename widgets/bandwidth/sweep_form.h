// The row of fields that starts a sweep. An empty field takes the default that fits the device, and shows it.
#pragma once

#include "core/tuner/study/sweep.h"

#include <QFrame>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace ridgeline::widgets {

class Workspace;

class SweepForm : public QFrame {
public:
  explicit SweepForm(Workspace& workspace);

private:
  void list_devices();
  void refresh();

  Workspace& workspace_;
  QComboBox* device_;
  QComboBox* pattern_;
  QComboBox* type_;
  std::map<std::string, QLineEdit*> edits_;
  QLabel* error_;
  QPushButton* start_;
  bool chosen_ = false; // The user has picked the device.
  std::optional<study::StudyPlan> plan_;
};

} // namespace ridgeline::widgets
