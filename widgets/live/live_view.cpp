#include "widgets/live/live_view.h"

#include "widgets/chart/chart_panel.h"
#include "widgets/live/live_chart.h"
#include "widgets/live/overlay_menu.h"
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

  QPushButton* overlay = make_button("Overlay", Button::quiet);
  overlay->setToolTip("Draw other studies over this one");
  overlay->setMenu(new QMenu(this));
  set_up_overlay_menu(overlay->menu(), workspace);
  connect(&workspace, &Workspace::overlays_changed, this,
          [this, &workspace] { chart_->set_overlays(workspace.overlays()); });
  chart_->set_overlays(workspace.overlays());

  make_column(this, 0, 0)
      ->addWidget(make_chart_panel(chart_, workspace, {make_label("Progress", Text::subheading)},
                                   {overlay, along, scale}));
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
