#include "widgets/timeline/phases_view.h"

#include "core/base/units.h"
#include "core/tuner/study/traces/phases.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/timeline/timeline_chart.h"

namespace ridgeline::widgets {

PhasesView::PhasesView(Workspace& workspace)
    : workspace_(workspace), chart_(new TimelineChart({.selected = [this] { pick(); }})),
      totals_(make_elided(Text::caption, Tone::muted)) {
  totals_->setAccessibleName("Time in each phase");
  QPushButton* navigate = make_button("Navigate", Button::quiet);
  navigate->setMenu(chart_->make_menu(navigate));
  make_column(this, 0, 0)->addWidget(make_chart_panel(chart_, workspace, {totals_}, {navigate}));
  setFocusProxy(chart_);
  const Selection* selection = &workspace.selection();
  connect(selection, &Selection::replaced, this, [this] {
    job_.cancel();
    drawn_ = 0;
    chart_->set_trace({});
    refresh();
  });
  connect(selection, &Selection::extended, this, &PhasesView::refresh);
  connect(selection, &Selection::pick_changed, this, &PhasesView::mark_picked);
  connect(selection, &Selection::filter_changed, this, &PhasesView::fade_filtered);
}

Chart* PhasesView::chart() {
  return chart_;
}

void PhasesView::showEvent(QShowEvent*) {
  refresh();
  mark_picked();
  fade_filtered();
}

void PhasesView::refresh() {
  const std::deque<Trial>& trials = workspace_.selection().trials();
  if (trials.empty()) {
    totals_->setText("Each trial's phases appear here as it ends.");
  }
  if (!isVisible() || job_.busy() || trials.size() == drawn_) {
    return;
  }
  std::vector<study::TrialTimes> times;
  Phases sum;
  for (const Trial& trial : trials) {
    times.push_back({trial.number, trial.status, trial.worker, trial.phases, trial.wall_s});
    for (const auto phase : {&Phases::propose_s, &Phases::build_s, &Phases::check_s, &Phases::measure_s}) {
      sum.*phase += trial.phases.*phase;
    }
  }
  totals_->setText(sum == Phases() ? "These trials' phases were not recorded."
                                   : qs("Propose " + format_time(sum.propose_s) + " · build " +
                                        format_time(sum.build_s) + " · check " + format_time(sum.check_s) +
                                        " · time " + format_time(sum.measure_s)));
  job_.run([times] { return study::trace_of_phases(times); },
           [this, count = trials.size(), turn = workspace_.turn()](const trace::Trace& trace) {
             chart_->set_trace(trace, std::exchange(drawn_, count) > 0);
             mark_picked();
             fade_filtered();
             refresh();
           },
           [this](const std::string& message) { totals_->setText(sentence(message)); });
}

void PhasesView::pick() {
  const Scene& scene = chart_->scene();
  workspace_.selection().pick(
      scene.selected.empty() ? 0 : event_at(scene.trace, scene.selected.front()).correlation);
  mark_picked();
}

void PhasesView::mark_picked() {
  const Trial* picked = workspace_.selection().picked();
  if (!isVisible() || picked == nullptr) {
    return;
  }
  const Scene& scene = chart_->scene();
  const Matches own = find_events(
      scene.trace, [&](const trace::Event& event) { return event.correlation == picked->number; });
  std::vector<Spot> spots;
  for (std::uint32_t track = 0; track < own.events.size(); ++track) {
    for (std::uint32_t lane = 0; lane < own.events[track].size(); ++lane) {
      for (const std::uint32_t index : own.events[track][lane]) {
        spots.push_back({track, lane, index});
      }
    }
  }
  // The span that was clicked stays first, so that the arrow keys go along its row.
  if (!scene.selected.empty()) {
    std::ranges::partition(spots, [&](const Spot& spot) { return spot == scene.selected.front(); });
  }
  chart_->mark(spots);
}

void PhasesView::fade_filtered() {
  const Selection& selection = workspace_.selection();
  const auto passes = [&](const trace::Event& event) {
    const std::size_t index = event.correlation - 1;
    return index < selection.trials().size() && selection.passes(index);
  };
  chart_->set_matches(!isVisible() || selection.filter() == Filter()
                          ? nullptr
                          : std::make_shared<const Matches>(find_events(chart_->scene().trace, passes)));
}

} // namespace ridgeline::widgets
