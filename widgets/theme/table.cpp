#include "widgets/theme/table.h"

#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QAbstractItemDelegate>
#include <QHeaderView>
#include <QPainter>

namespace ridgeline::widgets {
namespace {

constexpr int row_height = 26;

void paint_cell(QPainter& painter, const QRect& cell, int padding, const QString& text, int alignment,
                const QColor& colour, Qt::TextElideMode cut = Qt::ElideRight) {
  painter.fillRect(cell.left(), cell.bottom(), cell.width(), 1, colours().line);
  const QRect inside = cell.adjusted(padding, 0, -padding, -1);
  painter.setPen(colour);
  painter.drawText(inside, alignment | Qt::AlignVCenter | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(text, cut, inside.width()));
}

class CellDelegate : public QAbstractItemDelegate {
public:
  CellDelegate(QObject* parent, int padding) : QAbstractItemDelegate(parent), padding_(padding) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    if (option.state.testFlag(QStyle::State_Selected)) {
      painter->fillRect(option.rect, selected_colour());
    }
    paint_cell(*painter, option.rect, padding_, index.data().toString(),
               index.data(Qt::TextAlignmentRole).toInt(),
               colour_of(static_cast<Tone>(index.data(tone_role).toInt())), option.textElideMode);
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {option.fontMetrics.horizontalAdvance(index.data().toString()) + 2 * padding_ + 2, row_height};
  }

private:
  int padding_;
};

class Headings : public QHeaderView {
public:
  explicit Headings(int padding) : QHeaderView(Qt::Horizontal), padding_(padding) {}

protected:
  void paintSection(QPainter* painter, const QRect& cell, int column) const override {
    QString text = model()->headerData(column, Qt::Horizontal).toString();
    const int side = model()->headerData(column, Qt::Horizontal, Qt::TextAlignmentRole).toInt();
    const bool sorted = isSortIndicatorShown() && sortIndicatorSection() == column;
    if (sorted) {
      const QString arrow = sortIndicatorOrder() == Qt::AscendingOrder ? "↑" : "↓";
      text = (side & Qt::AlignRight) != 0 ? arrow + ' ' + text : text + ' ' + arrow;
    }
    painter->fillRect(cell, colours().panel);
    painter->setFont(font_for(Text::caption));
    paint_cell(*painter, cell, padding_, text, side, sorted ? colours().text : colours().muted);
  }

  [[nodiscard]] QSize sectionSizeFromContents(int column) const override {
    const QString text = model()->headerData(column, Qt::Horizontal).toString();
    return {fontMetrics().horizontalAdvance(text) + 2 * padding_, row_height};
  }

private:
  int padding_;
};

} // namespace

QTableView* make_table(const QString& name, int padding) {
  auto* table = new QTableView;
  table->setAccessibleName(name);
  table->setHorizontalHeader(new Headings(padding));
  table->setItemDelegate(new CellDelegate(table, padding));
  table->setShowGrid(false);
  table->setEditTriggers(QAbstractItemView::NoEditTriggers);
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setSelectionMode(QAbstractItemView::SingleSelection);
  table->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  table->setTabKeyNavigation(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  table->verticalHeader()->setDefaultSectionSize(row_height);
  return table;
}

} // namespace ridgeline::widgets
