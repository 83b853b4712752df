// The Devices view: a card for each device, and for each missing one why it is missing and how to fix that.
// The fleet has a panel of its own.
#pragma once

#include "widgets/state/view.h"

class QPushButton;
class QVBoxLayout;

namespace ridgeline::widgets {

class DeviceList;
class Workspace;

class DevicesView : public View {
public:
  explicit DevicesView(Workspace& workspace);
  [[nodiscard]] bool busy() const override;

private:
  void refresh();

  DeviceList& devices_;
  QPushButton* again_;
  QWidget* fleet_;
  QVBoxLayout* holder_;
  QWidget* cards_ = nullptr;
};

} // namespace ridgeline::widgets
