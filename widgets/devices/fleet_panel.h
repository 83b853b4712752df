// The fleet's part of the Devices view: its workers, queues and throughput, live, or else a form to join one.
#pragma once

#include <QFrame>

class QLabel;
class QLineEdit;
class QPushButton;
class QTableView;

namespace ridgeline::widgets {

class FleetWatch;

class FleetPanel : public QFrame {
public:
  explicit FleetPanel(FleetWatch& watch);

protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

private:
  [[nodiscard]] QWidget* make_form();
  [[nodiscard]] QWidget* make_priority();
  void refresh();
  void show_tables();

  FleetWatch& watch_;
  QLabel* state_;
  QLabel* summary_;
  QLabel* problem_;
  QLabel* hint_;
  QWidget* priority_;
  QPushButton* forget_;
  QWidget* form_;
  QTableView* workers_;
  QTableView* queues_;
};

} // namespace ridgeline::widgets
