#include "widgets/chart/chart_panel.h"

#include "widgets/chart/chart.h"
#include "widgets/theme/controls.h"

#include <QMenu>

namespace ridgeline::widgets {

QFrame* make_chart_panel(QWidget* chart, Workspace& workspace, const QList<QWidget*>& heading,
                         const QList<QWidget*>& options) {
  QFrame* panel = make_frame();
  Chart& own = dynamic_cast<Chart&>(*chart);
  auto* menu = new QMenu(panel);
  menu->addAction("Save as PNG…", panel,
                  [&own, &workspace, panel] { ask_to_save_chart(own, Picture::png, workspace, panel); });
  menu->addAction("Save as SVG…", panel,
                  [&own, &workspace, panel] { ask_to_save_chart(own, Picture::svg, workspace, panel); });
  menu->addAction("Copy data as CSV", panel, [&own, &workspace] { copy_chart(own, workspace); });
  QPushButton* save = make_button(QString(), Button::quiet);
  save->setIcon(QIcon(":/ridgeline/icons/save.svg"));
  save->setFixedWidth(26);
  save->setAccessibleName("Save or copy: " + chart->accessibleName());
  save->setToolTip("Save or copy the chart");
  save->setMenu(menu);
  chart->setContextMenuPolicy(Qt::CustomContextMenu);
  QObject::connect(chart, &QWidget::customContextMenuRequested, menu,
                   [chart, menu](const QPoint& at) { menu->popup(chart->mapToGlobal(at)); });

  QHBoxLayout* top = make_row(nullptr, 0, 4);
  top->setContentsMargins(8, 0, 0, 0);
  for (QWidget* widget : heading) {
    top->addWidget(widget);
  }
  top->addStretch();
  for (QWidget* widget : options + QList<QWidget*>{save}) {
    top->addWidget(widget);
  }
  QVBoxLayout* column = make_column(panel, 8, 0);
  column->addLayout(top);
  column->addWidget(chart, 1);
  return panel;
}

} // namespace ridgeline::widgets
