#include "widgets/live/live_view.h"

#include "widgets/live/live_chart.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QMenu>
#include <QSettings>

namespace ridgeline::widgets {
namespace {

QString why_no_trials(const store::Study& study) {
  if (study.trials > 0) {
    return "Reading the trials…";
  }
  if (study.state == store::State::failed) {
    return "No trials were measured.";
  }
  if (!is_stored(study)) {
    return "Queued. It starts when the studies before it have ended.";
  }
  if (study.state == store::State::running) {
    return "Computing the reference answer and measuring the baselines…";
  }
  return "No trials yet. Resume the study to measure some.";
}

} // namespace

LiveView::LiveView(Workspace& workspace) : chart_(new LiveChart(workspace.selection())) {
  auto* along = new Segments("Horizontal axis", {"Trial", "Time"}, [this](int index) {
    chart_->set_along(index == 0 ? Along::trial : Along::wall_time);
    QSettings().setValue("live/by_time", index == 1);
  });
  auto* scale = new Segments("Vertical scale", {"Linear", "Log"}, [this](int index) {
    chart_->set_logarithmic(index == 1);
    QSettings().setValue("live/logarithmic", index == 1);
  });
  along->choose(QSettings().value("live/by_time").toBool() ? 1 : 0);
  scale->choose(QSettings().value("live/logarithmic").toBool() ? 1 : 0);

  auto* menu = new QMenu(this);
  menu->addAction("Save as PNG…", this,
                  [this, &workspace] { ask_to_save_chart(*chart_, Picture::png, workspace, this); });
  menu->addAction("Save as SVG…", this,
                  [this, &workspace] { ask_to_save_chart(*chart_, Picture::svg, workspace, this); });
  menu->addAction("Copy data as CSV", this, [this, &workspace] { copy_chart(*chart_, workspace); });
  QPushButton* save = make_button("Save", Button::quiet);
  save->setAccessibleName("Save or copy the chart");
  save->setMenu(menu);
  chart_->setContextMenuPolicy(Qt::CustomContextMenu);
  connect(chart_, &QWidget::customContextMenuRequested, menu,
          [this, menu](const QPoint& at) { menu->popup(chart_->mapToGlobal(at)); });

  QHBoxLayout* options = make_row(nullptr, 0, 8);
  options->setContentsMargins(8, 0, 0, 0);
  options->addWidget(make_label("Live", Text::heading));
  options->addStretch();
  options->addWidget(along);
  options->addWidget(scale);
  options->addWidget(save);
  QFrame* panel = make_frame();
  QVBoxLayout* column = make_column(panel, 8, 0);
  column->addLayout(options);
  column->addWidget(chart_, 1);
  make_column(this, 0, 0)->addWidget(panel);
  setFocusProxy(chart_);

  const auto explain = [this, &workspace] {
    chart_->set_empty_text(why_no_trials(workspace.selection().study()));
  };
  connect(&workspace, &Workspace::study_changed, this, explain);
  explain();
}

Chart* LiveView::chart() {
  return chart_;
}

} // namespace ridgeline::widgets
