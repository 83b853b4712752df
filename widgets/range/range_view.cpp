#include "widgets/range/range_view.h"

#include "widgets/chart/chart_panel.h"
#include "widgets/range/speed_chart.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/table.h"

#include <QHeaderView>

namespace ridgeline::widgets {

RangeView::RangeView(Workspace& workspace)
    : workspace_(workspace), empty_(make_empty_state()), content_(new QWidget), fault_(new Notice(false)),
      headline_(new Headline), speed_(new SpeedChart(reading_, [this](int point) { pick(point); })),
      rows_(new RowsModel(range_headings(), this)), table_(make_table("Sizes", 8)),
      tally_(make_label({}, Text::caption, Tone::muted)), config_(make_elided(Text::caption, Tone::muted)),
      open_(make_button("Open its study")) {
  QVBoxLayout* column = make_column(content_, 0, 8);
  column->addWidget(fault_);
  column->addWidget(headline_);
  column->addSpacing(4);
  QLabel* key = make_label("Rings mark the tuned sizes", Text::caption, Tone::muted);
  key->setIndent(4);
  column->addWidget(
      make_chart_panel(speed_, workspace, {make_label(speed_->accessibleName(), Text::subheading), key}), 3);
  column->addWidget(make_sizes_panel(), 2);
  QVBoxLayout* whole = make_column(this, 0, 0);
  whole->addWidget(empty_);
  whole->addWidget(content_);

  connect(&workspace, &Workspace::study_changed, this, &RangeView::read);
}

QWidget* RangeView::make_empty_state() {
  auto* empty = new QWidget;
  QPushButton* start = make_button("Tune a range", Button::primary);
  connect(start, &QPushButton::clicked, this,
          [this] { workspace_.draft("dense m=1..512 n=768 k=768 const=W"); });
  QVBoxLayout* column = make_column(empty, 16, 12);
  column->addStretch();
  for (QWidget* part : std::initializer_list<QWidget*>{
           make_label("No range of sizes to show", Text::title),
           make_label("Give a size as 1..512 in New study, and one export serves every size in that range.",
                      Text::body, Tone::muted),
           start}) {
    column->addWidget(part, 0, Qt::AlignHCenter);
  }
  column->addStretch();
  return empty;
}

QWidget* RangeView::make_sizes_panel() {
  table_->setModel(rows_);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  config_->setAccessibleName("Config of the selected size");
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->setContentsMargins(8, 0, 0, 0);
  top->addWidget(make_label("Sizes", Text::subheading));
  top->addWidget(tally_);
  top->addSpacing(8);
  top->addWidget(config_, 1);
  top->addWidget(open_);
  QFrame* panel = make_frame();
  QVBoxLayout* column = make_column(panel, 8, 4);
  column->addLayout(top);
  column->addWidget(table_, 1);

  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, &RangeView::show_pick);
  connect(table_, &QTableView::activated, this, &RangeView::open_picked);
  connect(open_, &QPushButton::clicked, this, &RangeView::open_picked);
  return panel;
}

Chart* RangeView::chart() {
  return content_->isHidden() ? nullptr : speed_;
}

QString RangeView::problem() const {
  return fault_->text();
}

void RangeView::showEvent(QShowEvent*) {
  read();
}

void RangeView::read() {
  if (!isVisible()) {
    return;
  }
  const store::Study& study = workspace_.selection().study();
  empty_->setHidden(study.is_range());
  content_->setHidden(!study.is_range());
  const std::pair wanted(workspace_.library_path(), study.id);
  if (std::exchange(shown_, wanted) != wanted || !is_stored(study)) {
    job_.cancel();
    show_reading({.study = study});
  }
  // A newer reading would drop the one in progress, and so might the next.
  is_behind_ = job_.busy();
  if (!study.is_range() || !is_stored(study) || is_behind_) {
    return;
  }
  job_.run(
      [wanted, turn = workspace_.turn()] {
        store::Library library(wanted.first);
        return std::pair(RangeReading::read(library, wanted.second), turn);
      },
      [this](const auto& done) {
        show_reading(done.first);
        hold_until_repainted(done.second, this);
        if (is_behind_) {
          read();
        }
      },
      [this](const std::string& message) { fault_->set_text(sentence(message)); });
}

void RangeView::show_reading(RangeReading reading) {
  // New points come in among the old ones, and the selection stays with its size.
  const SizeValues before = picked() < 0 ? SizeValues() : reading_.report.points[picked()].sizes;
  reading_ = std::move(reading);
  const std::vector<study::SizePoint>& points = reading_.report.points;
  rows_->show_rows(reading_.rows());
  if (picked() < 0 || points[picked()].sizes != before) {
    const auto found = std::ranges::find(points, before, &study::SizePoint::sizes);
    pick(found == points.end() ? -1 : static_cast<int>(found - points.begin()));
  }
  table_->setColumnHidden(
      range_vendor_column,
      std::ranges::none_of(points, [](const study::SizePoint& point) { return point.vendor_s.has_value(); }));
  fault_->set_text({});
  headline_->show_figures(reading_.figures());
  tally_->setText(points.empty() ? QString() : QString("%1 measured").arg(points.size()));
  show_pick();
}

int RangeView::picked() const {
  const QModelIndexList cells = table_->selectionModel()->selectedIndexes();
  return cells.isEmpty() || cells.front().row() >= std::ssize(reading_.report.points) ? -1
                                                                                      : cells.front().row();
}

void RangeView::pick(int point) {
  point < 0 ? table_->clearSelection() : table_->setCurrentIndex(rows_->index(point, 0));
}

void RangeView::show_pick() {
  const int point = picked();
  const study::RangeReport& report = reading_.report;
  speed_->mark(point);
  QString config;
  if (point >= 0 && report.points[point].time_s) {
    const std::size_t kernel = study::piece_at(report.pieces, report.points[point].sizes).kernel;
    config = QString("kernel %1:  ").arg(kernel + 1) + qs(report.kernels[kernel].config).replace(',', "  ");
  }
  config_->setText(config);
  config_->setToolTip(plain_tip(config));
  open_->setEnabled(point >= 0 && reading_.size_studies[point] != 0);
  open_->setToolTip(open_->isEnabled() ? "Enter, or a double click" : "Select a size that was tuned");
}

void RangeView::open_picked() {
  if (open_->isEnabled()) {
    Q_EMIT workspace_.study_wanted(reading_.size_studies[picked()]);
  } else {
    Q_EMIT workspace_.remark("That size has no study of its own");
  }
}

} // namespace ridgeline::widgets
