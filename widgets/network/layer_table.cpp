#include "widgets/network/layer_table.h"

#include "widgets/chart/bar.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <QHeaderView>
#include <QPainter>
#include <QSortFilterProxyModel>

namespace ridgeline::widgets {
namespace {

constexpr int cell_padding = 6;
constexpr int roomy_names_width = 380; // For a layer's name and its work together.
constexpr int percent_width = 50;

// A cell like the others, with a bar before its figure.
class ShareDelegate : public QAbstractItemDelegate {
public:
  explicit ShareDelegate(QTableView* table) : QAbstractItemDelegate(table), plain_(table->itemDelegate()) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    plain_->paint(painter, option, index);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    paint_bar(*painter, option.rect.adjusted(cell_padding, 0, -percent_width, 0),
              index.data(LayerModel::fill_role).toDouble(), index.data(Qt::DecorationRole).value<QColor>());
    painter->restore();
  }

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return plain_->sizeHint(option, index);
  }

private:
  const QAbstractItemDelegate* plain_;
};

// Fixed widths hold still as the figures change.
void size_columns(QTableView& table) {
  QHeaderView& headings = *table.horizontalHeader();
  const auto fit = [&](int column, const char* widest) {
    headings.setSectionResizeMode(column, QHeaderView::Fixed);
    headings.resizeSection(column, table.fontMetrics().horizontalAdvance(widest) + 2 * cell_padding + 6);
  };
  headings.setSectionResizeMode(QHeaderView::Stretch);
  headings.setSectionResizeMode(LayerModel::name, QHeaderView::Fixed);
  fit(LayerModel::step, "000");
  fit(LayerModel::batch, "batch");
  fit(LayerModel::layout, "nchw16c");
  fit(LayerModel::by, "untuned");
  fit(LayerModel::share, "00000000.0%");
  fit(LayerModel::gain, "00.00×");
  fit(LayerModel::gflops, "GFLOPS");
  for (const int column : {LayerModel::time, LayerModel::untuned, LayerModel::vendor, LayerModel::spent}) {
    fit(column, "0.00 ms");
  }
}

} // namespace

LayerTable::LayerTable(Workspace& workspace, std::function<void(int)> picked)
    : workspace_(workspace), picked_(std::move(picked)), model_(new LayerModel(this)),
      shown_(new QSortFilterProxyModel(this)), table_(make_table("Layers", cell_padding)),
      tally_(make_label({}, Text::caption, Tone::muted)), tuning_(make_elided(Text::caption, Tone::good)),
      filter_(make_edit("Filter the layers", {}, "filter, such as untuned")),
      open_(make_button("Open its study")) {
  setProperty("role", "panel");
  tally_->setAccessibleName("Tuned layers");
  tuning_->setAccessibleName("Task being tuned");
  filter_->setFixedWidth(184);
  shown_->setSourceModel(model_);
  shown_->setSortRole(LayerModel::key_role);
  shown_->setFilterRole(LayerModel::words_role);
  shown_->setFilterCaseSensitivity(Qt::CaseInsensitive);
  table_->setModel(shown_);
  table_->setTextElideMode(Qt::ElideLeft); // Layers' names differ at their ends.
  table_->setItemDelegateForColumn(LayerModel::share, new ShareDelegate(table_));
  table_->horizontalHeader()->setSectionsClickable(true);
  table_->setSortingEnabled(true);
  table_->sortByColumn(LayerModel::share, Qt::DescendingOrder);
  size_columns(*table_);

  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->setContentsMargins(8, 0, 0, 0);
  top->addWidget(make_label("Layers", Text::subheading));
  top->addWidget(tally_);
  top->addWidget(tuning_);
  top->addStretch();
  top->addWidget(filter_);
  top->addWidget(open_);
  QVBoxLayout* column = make_column(this, 8, 4);
  column->addLayout(top);
  column->addWidget(table_, 1);

  connect(filter_, &QLineEdit::textChanged, shown_, &QSortFilterProxyModel::setFilterFixedString);
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &LayerTable::show_pick);
  connect(table_, &QTableView::activated, this, &LayerTable::open_picked);
  connect(open_, &QPushButton::clicked, this, &LayerTable::open_picked);
}

void LayerTable::show_breakdown(Breakdown breakdown) {
  const std::vector<network::Row>& rows = this->breakdown().layer_report.rows;
  const auto identity = [](const network::Row& row) { return std::pair(row.batch, row.name); };
  const auto before = picked() < 0 ? std::nullopt : std::optional(identity(rows[picked()]));
  model_->show_breakdown(std::move(breakdown));
  // Changes of layout come and go between the layers.
  if (before && (picked() < 0 || identity(rows[picked()]) != before)) {
    const auto found = std::ranges::find(rows, *before, identity);
    pick(found == rows.end() ? -1 : static_cast<int>(found - rows.begin()));
  }
  const Breakdown& now = this->breakdown();
  table_->setColumnHidden(LayerModel::batch, !now.has_batches());
  table_->setColumnHidden(LayerModel::vendor, !now.layer_report.settings.allows_vendor);
  share_width();
  tally_->setText(rows.empty() ? QString() : qs(now.tally()));
  tuning_->setText(now.tuning ? qs("tuning " + now.tuning->title) : QString());
  show_pick();
}

void LayerTable::resizeEvent(QResizeEvent*) {
  share_width();
}

// In a narrow window, what a layer is matters more than its GFLOPS.
void LayerTable::share_width() {
  int left = width() - 32;
  for (int column = 0; column < LayerModel::columns; ++column) {
    const bool gives =
        column == LayerModel::name || column == LayerModel::work || column == LayerModel::gflops;
    left -= gives ? 0 : table_->columnWidth(column);
  }
  table_->setColumnHidden(LayerModel::gflops, left < roomy_names_width + percent_width);
  table_->setColumnWidth(LayerModel::name,
                         std::max(64, (left - table_->columnWidth(LayerModel::gflops)) * 3 / 8));
}

int LayerTable::picked() const {
  const QModelIndexList cells = table_->selectionModel()->selectedIndexes();
  return cells.isEmpty() ? -1 : shown_->mapToSource(cells.front()).row();
}

void LayerTable::pick(int layer) {
  const QModelIndex index = model_->index(layer, 0);
  if (index.isValid() && !shown_->mapFromSource(index).isValid()) {
    filter_->clear();
  }
  index.isValid() ? table_->setCurrentIndex(shown_->mapFromSource(index)) : table_->clearSelection();
}

void LayerTable::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

store::StudyId LayerTable::picked_study() const {
  if (picked() < 0) {
    return 0;
  }
  // Its own may have been deleted or pruned since. The newest of the same task then stands in.
  const network::Row& row = breakdown().layer_report.rows[picked()];
  store::StudyId found = 0;
  for (const store::Study& study : workspace_.studies()) {
    if (row.study && found != row.study && study.id > 0 && study.task == row.task &&
        study.device == workspace_.selection().study().device) {
      found = study.id;
    }
  }
  return found;
}

void LayerTable::show_pick() {
  open_->setEnabled(picked_study() != 0);
  open_->setToolTip(picked() < 0         ? "Select a layer first"
                    : open_->isEnabled() ? "Enter, or a double click"
                                         : "This layer has no study");
  picked_(picked());
}

void LayerTable::open_picked() {
  if (const store::StudyId id = picked_study(); id != 0) {
    workspace_.open_layer(id);
  } else if (picked() >= 0) {
    Q_EMIT workspace_.remark(breakdown().layer_report.rows[picked()].task.empty()
                                 ? "That layer has nothing to tune"
                                 : "That layer has no study");
  }
}

} // namespace ridgeline::widgets
