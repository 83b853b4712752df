#include "widgets/side_by_side/side_view.h"

#include "widgets/chart/chart_panel.h"
#include "widgets/side_by_side/best_chart.h"
#include "widgets/side_by_side/side_model.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QListWidget>

#include <algorithm>
#include <ranges>

namespace ridgeline::widgets {
namespace {

constexpr std::size_t usual_columns = 3;
constexpr std::size_t max_columns = 12;

} // namespace

SideView::SideView(Workspace& workspace)
    : workspace_(workspace), list_(new QListWidget), chart_(new BestChart(workspace)),
      model_(new SideModel(this)), table_(make_table("Studies side by side", 8)) {
  list_->setAccessibleName("Studies to compare");
  list_->setProperty("role", "ticks");
  list_->setSelectionMode(QAbstractItemView::NoSelection);
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setTextElideMode(Qt::ElideMiddle);
  list_->setUniformItemSizes(true);
  table_->setModel(model_);
  table_->setSelectionMode(QAbstractItemView::NoSelection);
  table_->horizontalHeader()->setMinimumSectionSize(150);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);

  const auto make_panel = [](const QString& title, QPushButton* button, QWidget* content) {
    QFrame* panel = make_frame();
    QHBoxLayout* top = make_row(nullptr, 0, 4);
    top->setContentsMargins(8, 0, 0, 0);
    top->addWidget(make_label(title, Text::subheading), 1);
    top->addWidget(button);
    QVBoxLayout* column = make_column(panel, 8, 4);
    column->addLayout(top);
    column->addWidget(content, 1);
    return panel;
  };
  QPushButton* none = make_button("Untick all", Button::quiet);
  QPushButton* copy = make_button("Copy as CSV", Button::quiet);
  QFrame* choice = make_panel("Studies", none, list_);
  choice->setFixedWidth(272);
  QVBoxLayout* results = make_column(nullptr, 0, 8);
  results->addWidget(make_chart_panel(chart_, workspace, {make_label("Best results", Text::subheading)}));
  results->addWidget(make_panel("Figures and best configs", copy, table_), 1);
  QHBoxLayout* across = make_row(nullptr, 0, 8);
  across->addWidget(choice);
  across->addLayout(results, 1);
  QVBoxLayout* column = make_column(this, 16, 2);
  column->setContentsMargins(16, 12, 16, 12);
  column->addWidget(make_label("Side by side", Text::title));
  column->addWidget(
      make_label("Each study's best kernel, as that study measured it. What all have in common is faded.",
                 Text::caption, Tone::muted));
  column->addSpacing(8);
  column->addLayout(across, 1);

  connect(&workspace, &Workspace::studies_changed, this, &SideView::refresh);
  connect(&workspace, &Workspace::library_opened, this, [this] { chosen_ = false; });
  connect(list_, &QListWidget::itemChanged, this, [this](const QListWidgetItem* item) {
    const store::StudyId id = item->data(Qt::UserRole).toLongLong();
    std::erase(ticked_, id);
    if (item->checkState() == Qt::Checked && ticked_.size() == max_columns) {
      Q_EMIT workspace_.remark(QString("At most %1 studies fit side by side").arg(max_columns));
    } else if (item->checkState() == Qt::Checked) {
      ticked_.push_back(id);
    }
    chosen_ = true;
    refresh();
  });
  connect(none, &QPushButton::clicked, this, [this] {
    ticked_.clear();
    chosen_ = true;
    refresh();
  });
  connect(copy, &QPushButton::clicked, this, [this] {
    QGuiApplication::clipboard()->setText(qs(model_->csv()));
    Q_EMIT workspace_.remark("Copied the table as CSV");
  });
  connect(table_, &QTableView::doubleClicked, this, [this](const QModelIndex& cell) {
    if (const store::StudyId id = model_->study_at(cell.column()); id != 0) {
      Q_EMIT workspace_.study_wanted(id);
    }
  });
}

Chart* SideView::chart() {
  return chart_;
}

void SideView::showEvent(QShowEvent*) {
  refresh();
}

// The study on show and the newest others, oldest first.
std::vector<store::StudyId> SideView::usual_choice() const {
  std::vector<store::StudyId> ids;
  if (is_stored(workspace_.selection().study())) {
    ids.push_back(workspace_.selection().study().id);
  }
  for (const store::Study& study : workspace_.studies() | std::views::reverse) {
    if (ids.size() < usual_columns && is_stored(study) && !study.parent &&
        std::ranges::count(ids, study.id) == 0) {
      ids.push_back(study.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

void SideView::list_studies() {
  const QSignalBlocker quiet(list_);
  int row = 0;
  for (const store::Study& study : workspace_.studies() | std::views::reverse) {
    if (!is_stored(study)) {
      continue;
    }
    QListWidgetItem* item = row < list_->count() ? list_->item(row) : new QListWidgetItem(list_);
    item->setText(QString("#%1  ").arg(study.id) + qs(study.title).simplified());
    item->setToolTip(plain_tip(qs(study.task)));
    item->setData(Qt::UserRole, static_cast<qint64>(study.id));
    item->setCheckState(std::ranges::count(ticked_, study.id) > 0 ? Qt::Checked : Qt::Unchecked);
    ++row;
  }
  while (list_->count() > row) {
    delete list_->takeItem(row);
  }
}

void SideView::refresh() {
  if (!isVisible()) {
    return;
  }
  ticked_ = chosen_ ? ticked_ : usual_choice();
  list_studies();
  std::vector<store::Study> shown;
  for (const store::StudyId id : ticked_) {
    if (store::Study study = workspace_.whole(id); study.id == id) {
      shown.push_back(std::move(study));
    }
  }
  chart_->show_studies(shown);
  model_->show_studies(shown);
  table_->horizontalHeader()->setHidden(shown.empty());
  table_->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Fixed);
  table_->setColumnWidth(0, 160);
}

} // namespace ridgeline::widgets
