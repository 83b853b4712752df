#include "widgets/theme/inline_choice.h"

#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QAbstractItemView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace ridgeline::widgets {
namespace {

constexpr int arrow_room = 14;

} // namespace

InlineChoice::InlineChoice(const QString& name) {
  setAccessibleName(name);
  setToolTip(name);
  setFont(font_for(Text::subheading));
  setProperty("role", "inline");
  setItemDelegate(new QStyledItemDelegate(this));
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
  setFocusPolicy(Qt::TabFocus);
  setMaxVisibleItems(24);
  connect(this, &QComboBox::currentTextChanged, this, &QWidget::updateGeometry);
}

QSize InlineChoice::sizeHint() const {
  return {std::min(fontMetrics().horizontalAdvance(currentText()), 200) + arrow_room + 4, 26};
}

QSize InlineChoice::minimumSizeHint() const {
  return sizeHint().boundedTo({52, 26});
}

void InlineChoice::showPopup() {
  view()->setFont(font_for(Text::body));
  view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 32, 400));
  QComboBox::showPopup();
}

void InlineChoice::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  const QRect box = rect().adjusted(0, 0, -arrow_room, 0);
  painter.setPen(hasFocus() || underMouse() ? colours().accent : colours().text);
  painter.drawText(box, Qt::AlignVCenter | Qt::TextSingleLine,
                   fontMetrics().elidedText(currentText(), Qt::ElideMiddle, box.width()));
  const QPointF tip(width() - 8, height() / 2.0 + 2.5);
  painter.setPen(QPen(colours().muted, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(QPolygonF({tip + QPointF(-3, -3), tip, tip + QPointF(3, -3)}));
}

} // namespace ridgeline::widgets
