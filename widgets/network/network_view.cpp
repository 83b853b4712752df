#include "widgets/network/network_view.h"

#include "widgets/chart/chart_panel.h"
#include "widgets/network/figures.h"
#include "widgets/network/latency_chart.h"
#include "widgets/network/layer_chart.h"
#include "widgets/network/layer_table.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

namespace ridgeline::widgets {

NetworkView::NetworkView(Workspace& workspace)
    : workspace_(workspace), empty_(make_empty_state()), content_(new QWidget), fault_(new Notice(false)),
      headline_(new Headline(max_network_figures)),
      layers_(new LayerTable(workspace, [this](int layer) { columns_->mark(layer); })),
      latency_title_(make_label({}, Text::subheading)),
      latency_(new LatencyChart(workspace.selection(), layers_->breakdown())),
      columns_(new LayerChart(layers_->breakdown(), [this](int layer) { layers_->pick(layer); })) {
  QHBoxLayout* charts = make_row(nullptr, 0, 8);
  charts->addWidget(make_chart_panel(latency_, workspace, {latency_title_}), 1);
  charts->addWidget(
      make_chart_panel(columns_, workspace, {make_label(columns_->accessibleName(), Text::subheading)}), 1);
  QVBoxLayout* column = make_column(content_, 0, 8);
  column->addWidget(fault_);
  column->addWidget(headline_);
  column->addSpacing(4);
  column->addLayout(charts, 2);
  column->addWidget(layers_, 3);
  QVBoxLayout* whole = make_column(this, 0, 0);
  whole->addWidget(empty_);
  whole->addWidget(content_);

  connect(&workspace, &Workspace::study_changed, this, &NetworkView::read);
}

QWidget* NetworkView::make_empty_state() {
  auto* empty = new QWidget;
  QPushButton* start = make_button("Tune a network", Button::primary);
  connect(start, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.network_wanted({}); });
  QVBoxLayout* column = make_column(empty, 16, 12);
  column->addStretch();
  for (QWidget* part : std::initializer_list<QWidget*>{
           make_label("No network to show", Text::title),
           make_label("Open or drop an ONNX or TFLite file to tune it as a whole.", Text::body, Tone::muted),
           start}) {
    column->addWidget(part, 0, Qt::AlignHCenter);
  }
  column->addStretch();
  return empty;
}

Chart* NetworkView::chart() {
  return content_->isHidden() ? nullptr : columns_->hasFocus() ? static_cast<Chart*>(columns_) : latency_;
}

bool NetworkView::focus_search() {
  layers_->focus_filter();
  return true;
}

QString NetworkView::problem() const {
  return fault_->text();
}

void NetworkView::showEvent(QShowEvent*) {
  read();
}

void NetworkView::read() {
  if (!isVisible()) {
    return;
  }
  const store::Study& study = workspace_.selection().study();
  empty_->setHidden(study.is_network());
  content_->setHidden(!study.is_network());
  const std::pair wanted(workspace_.library_path(), study.id);
  if (std::exchange(shown_, wanted) != wanted || !is_stored(study)) {
    reading_.cancel();
    show_breakdown({});
  }
  // A newer reading would drop the one in progress, and so might the next.
  is_behind_ = reading_.busy();
  if (!study.is_network() || !is_stored(study) || is_behind_) {
    return;
  }
  reading_.run(
      [wanted, turn = workspace_.turn()] {
        store::Library library(wanted.first);
        return std::pair(Breakdown::read(library, wanted.second), turn);
      },
      [this](const auto& done) {
        show_breakdown(done.first);
        hold_until_repainted(done.second, this);
        if (is_behind_) {
          read();
        }
      },
      [this](const std::string& message) { fault_->set_text(sentence(message)); });
}

void NetworkView::show_breakdown(const Breakdown& breakdown) {
  fault_->set_text({});
  layers_->show_breakdown(breakdown);
  headline_->show_figures(network_figures(workspace_.selection().study(), breakdown.layer_report));
  latency_title_->setText(latency_->title());
  latency_->update();
}

} // namespace ridgeline::widgets
