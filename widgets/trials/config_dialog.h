// Edit and measure: changes a trial's knobs and adds the result to its study. Each change is checked against
// the study's space at once, and the other knobs move to fit it.
#pragma once

#include "core/space/config.h"
#include "widgets/state/job.h"

#include <QDialog>

#include <memory>

class QComboBox;
class QLabel;
class QPushButton;

namespace ridgeline {
class Space;
struct Trial;
} // namespace ridgeline

namespace ridgeline::widgets {

class Notice;
class Workspace;

class ConfigDialog : public QDialog {
public:
  ConfigDialog(Workspace& workspace, const Trial& trial, QWidget* parent);

private:
  void load_space();
  void change(std::size_t knob, std::uint32_t position);
  void show_config(const QString& note);
  [[nodiscard]] const Trial* measured() const;
  void finish();

  Workspace& workspace_;
  Config config_;
  std::shared_ptr<const Space> space_;
  std::vector<QComboBox*> combos_;
  Notice* notice_;
  QLabel* note_;
  QPushButton* measure_;
  Job job_;
};

} // namespace ridgeline::widgets
