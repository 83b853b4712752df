// The Kernel view: what limits the picked trial, its code, and every trial on the roofline.
#pragma once

#include "widgets/kernel/kernel_state.h"
#include "widgets/state/view.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace ridgeline::widgets {

class CodePanel;
class NeedsChart;
class RooflineChart;

class KernelView : public View {
public:
  explicit KernelView(Workspace& workspace);
  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override { return state_.busy(); }
  [[nodiscard]] int wanted_height() const override { return 478; }

protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

private:
  void refresh();
  void refresh_verdict();
  void refresh_roofline();

  Workspace& workspace_;
  KernelState state_;
  QLabel* verdict_;
  QPushButton* faster_;
  QPushButton* try_;
  CodePanel* code_;
  RooflineChart* roofline_;
  QComboBox* level_;
  QPushButton* measure_;
  NeedsChart* needs_;
  QWidget* charts_;
  QString chosen_level_; // Empty until the user picks one.
};

} // namespace ridgeline::widgets
