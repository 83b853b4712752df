// The panel around a chart: a row of options over it, and the menu that saves or copies it.
#pragma once

#include <QFrame>

namespace ridgeline::widgets {

class Workspace;

// `chart` is also a Chart. `heading` goes on the left of the row, and `options` on the right.
[[nodiscard]] QFrame* make_chart_panel(QWidget* chart, Workspace& workspace, const QList<QWidget*>& heading,
                                       const QList<QWidget*>& options = {});

} // namespace ridgeline::widgets
