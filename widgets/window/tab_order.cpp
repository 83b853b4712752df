#include "widgets/window/tab_order.h"

#include <QLayout>
#include <QSplitter>

namespace ridgeline::widgets {
namespace {

void add_laid_out(const QLayout& layout, QWidgetList& widgets) {
  for (int i = 0; i < layout.count(); ++i) {
    if (QLayoutItem* item = layout.itemAt(i); item->widget() != nullptr) {
      widgets << item->widget();
    } else if (item->layout() != nullptr) {
      add_laid_out(*item->layout(), widgets);
    }
  }
}

QWidgetList parts_of(const QWidget& widget) {
  QWidgetList parts;
  if (widget.layout() != nullptr) {
    add_laid_out(*widget.layout(), parts);
  } else if (const auto* splitter = qobject_cast<const QSplitter*>(&widget)) {
    for (int i = 0; i < splitter->count(); ++i) {
      parts << splitter->widget(i);
    }
  } else {
    parts = widget.findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
  }
  return parts;
}

void add_stops(QWidget& widget, QWidgetList& stops) {
  if ((widget.focusPolicy() & Qt::TabFocus) != 0 && widget.focusProxy() == nullptr) {
    stops << &widget;
  }
  for (QWidget* part : parts_of(widget)) {
    if (part->isVisible() && part->isEnabled() && !part->size().isEmpty() && !part->isWindow()) {
      add_stops(*part, stops);
    }
  }
}

} // namespace

QWidget* next_tab_stop(QWidget& root, QWidget* from, bool forward) {
  QWidgetList stops;
  add_stops(root, stops);
  const qsizetype at = stops.indexOf(from);
  return at < 0 ? nullptr : stops[(at + (forward ? 1 : stops.size() - 1)) % stops.size()];
}

} // namespace ridgeline::widgets
