// Asks how much more to spend on the study on show.
#pragma once

#include <QDialog>

namespace ridgeline::widgets {

class Workspace;

class BudgetDialog : public QDialog {
public:
  BudgetDialog(Workspace& workspace, QWidget* parent);
};

} // namespace ridgeline::widgets
