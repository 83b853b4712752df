#include "widgets/studies/study_list.h"

#include "widgets/state/workspace.h"
#include "widgets/studies/study_model.h"
#include "widgets/theme/colours.h"
#include "widgets/theme/controls.h"

#include <QListView>
#include <QPainter>
#include <QStandardItemModel>

namespace ridgeline::widgets {
namespace {

constexpr int entry_height = 50;
constexpr int max_networks_shown = 4;
constexpr int max_traces_shown = 4;

class StudyDelegate : public QAbstractItemDelegate {
public:
  using QAbstractItemDelegate::QAbstractItemDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
    return {0, entry_height};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    if (selected || option.state.testFlag(QStyle::State_MouseOver)) {
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setPen(Qt::NoPen);
      painter->setBrush(selected ? selected_colour() : blend(colours().panel, colours().raised, 0.5F));
      painter->drawRoundedRect(option.rect.adjusted(0, 1, 0, -1), 6, 6);
    }
    // Gives the width that it took.
    const auto write = [painter](const QRect& box, const QString& text, Tone tone, Qt::Alignment side) {
      const QString shown = painter->fontMetrics().elidedText(text, Qt::ElideRight, box.width());
      painter->setPen(colour_of(tone));
      painter->drawText(box, static_cast<int>(side | Qt::AlignVCenter) | Qt::TextSingleLine, shown);
      return painter->fontMetrics().horizontalAdvance(shown);
    };

    QFont title = font_for(Text::body);
    title.setWeight(QFont::Medium);
    painter->setFont(title);
    QRect line(option.rect.left() + 8, option.rect.top() + 7, option.rect.width() - 16, 18);
    write(line, index.data().toString(), Tone::plain, Qt::AlignLeft);

    painter->setFont(font_for(Text::caption));
    line.translate(0, 18);
    line.adjust(0, 0,
                -4 - write(line, index.data(StudyModel::figure_role).toString(), Tone::muted, Qt::AlignRight),
                0);
    const QString state = index.data(StudyModel::state_role).toString();
    const QString place = index.data(StudyModel::place_role).toString() + " · ";
    // In a narrow list, the state matters more.
    if (index.data(StudyModel::place_role).isValid() &&
        painter->fontMetrics().horizontalAdvance(place + state) < line.width()) {
      line.adjust(write(line, place, Tone::muted, Qt::AlignLeft), 0, 0, 0);
    }
    write(line, state,
          state == "running"  ? Tone::good
          : state == "failed" ? Tone::bad
                              : Tone::muted,
          Qt::AlignLeft);
  }
};

} // namespace

StudyList::StudyList(Workspace& workspace)
    : workspace_(workspace), model_(new StudyModel(this)),
      search_(make_edit("Search the library", {}, "Search the library")), list_(new QListView),
      heading_(make_label("Studies", Text::section, Tone::muted)), empty_(make_paragraph({}, Text::caption)),
      networks_heading_(make_label("Networks", Text::section, Tone::muted)),
      network_model_(new StudyModel(this)), networks_(new QListView),
      traces_heading_(make_label("Traces", Text::section, Tone::muted)),
      trace_model_(new QStandardItemModel(this)), traces_(new QListView) {
  setProperty("role", "side");
  setMinimumWidth(184);

  list_->setAccessibleName("Studies");
  list_->setModel(model_);
  networks_->setAccessibleName("Networks");
  networks_->setModel(network_model_);
  traces_->setAccessibleName("Traces");
  traces_->setModel(trace_model_);
  for (QListView* list : {networks_, list_, traces_}) {
    list->setItemDelegate(new StudyDelegate(list));
    list->setUniformItemSizes(true);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->viewport()->setAttribute(Qt::WA_Hover);
  }
  traces_heading_->setContentsMargins(8, 0, 8, 0);
  traces_heading_->hide();
  traces_->hide();
  networks_heading_->setContentsMargins(8, 12, 8, 0);
  heading_->setContentsMargins(8, 12, 8, 0);
  empty_->setContentsMargins(8, 0, 8, 0);

  QVBoxLayout* column = make_column(this, 8, 8);
  column->setContentsMargins(8, 16, 8, 8);
  column->addWidget(search_);
  column->addWidget(networks_heading_);
  column->addWidget(networks_);
  column->addWidget(heading_);
  column->addWidget(empty_);
  column->addWidget(list_, 1);
  column->addWidget(traces_heading_);
  column->addWidget(traces_);

  connect(&workspace, &Workspace::trace_opened, this, &StudyList::list_trace);
  for (const auto signal : {&QListView::clicked, &QListView::activated}) {
    connect(traces_, signal, this, [this](const QModelIndex& index) {
      Q_EMIT workspace_.trace_wanted(index.data(StudyModel::id_role).toStringList());
    });
  }
  connect(search_, &QLineEdit::textChanged, this, &StudyList::refresh);
  connect(&workspace, &Workspace::studies_changed, this, &StudyList::refresh);
  // Later, since a click on the list may be what replaced it.
  connect(&workspace.selection(), &Selection::replaced, this, &StudyList::refresh, Qt::QueuedConnection);
  connect(&workspace.selection(), &Selection::replaced, this, &StudyList::mark);
  for (const QListView* list : {networks_, list_}) {
    connect(list->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            [this](const QItemSelection& rows) {
              const qint64 id =
                  rows.isEmpty() ? 0 : rows.first().topLeft().data(StudyModel::id_role).toLongLong();
              if (id != 0 && (!marking_ || id != workspace_.selection().study().id)) {
                Q_EMIT workspace_.study_wanted(id);
              }
            });
  }
  refresh();
}

void StudyList::focus_search() {
  search_->setFocus();
  search_->selectAll();
}

void StudyList::set_marking(bool marking) {
  marking_ = marking;
  mark();
}

void StudyList::set_marking_trace(bool marking) {
  marking_trace_ = marking;
  marking ? traces_->setCurrentIndex(trace_model_->index(latest_trace_, 0)) : traces_->clearSelection();
}

void StudyList::list_trace(const QStringList& paths, const QString& title, const QString& summary) {
  const QModelIndexList known =
      trace_model_->match(trace_model_->index(0, 0), StudyModel::id_role, paths, 1, Qt::MatchExactly);
  latest_trace_ = known.isEmpty() ? trace_model_->rowCount() : known.front().row();
  auto* item = new QStandardItem(title);
  item->setEditable(false);
  item->setData(paths, StudyModel::id_role);
  item->setData(summary, StudyModel::state_role);
  trace_model_->setItem(latest_trace_, item);
  traces_->setFixedHeight(entry_height * std::min(trace_model_->rowCount(), max_traces_shown) +
                          2 * traces_->frameWidth());
  traces_heading_->show();
  traces_->show();
  set_marking_trace(marking_trace_);
}

void StudyList::refresh() {
  model_->show_studies(workspace_.studies(), search_->text(), StudyModel::Group::studies,
                       workspace_.selection().study().id);
  network_model_->show_studies(workspace_.studies(), search_->text(), StudyModel::Group::networks);
  const int networks = network_model_->rowCount();
  networks_heading_->setHidden(networks == 0);
  networks_->setHidden(networks == 0);
  networks_->setFixedHeight(entry_height * std::min(networks, max_networks_shown) +
                            2 * networks_->frameWidth());
  show_text(empty_, model_->rowCount() > 0 || !workspace_.listed() ? ""
                    : workspace_.studies().empty()
                        ? "None yet. Studies show here as they run, from this window or the command line."
                    : search_->text().trimmed().isEmpty()
                        ? "A layer's study opens from its network, or by a search."
                        : "No study matches the search.");
  mark();
}

void StudyList::mark() {
  for (const auto& [list, model] : {std::pair(networks_, network_model_), {list_, model_}}) {
    const QModelIndex index = model->index_of(workspace_.selection().study().id);
    if (!marking_ || !index.isValid()) {
      list->clearSelection();
    } else if (!list->selectionModel()->isSelected(index)) {
      list->setCurrentIndex(index);
    }
  }
}

} // namespace ridgeline::widgets
