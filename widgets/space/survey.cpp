#include "widgets/space/survey.h"

#include "core/tuner/study/study.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"

#include <algorithm>
#include <cmath>

namespace ridgeline::widgets {
namespace {

constexpr std::size_t max_cells = 40'000;
constexpr int rest_ms = 150;
// While trials arrive, importance is worked out again once they have grown by this factor.
constexpr double growth = 1.05;

Slices make_slices(const std::shared_ptr<const analysis::Columns>& columns, const analysis::Mask& mask,
                   const Gauge& gauge, const Subjects& subjects) {
  Slices slices{.columns = columns,
                .scale = ResultScale::fit(gauge, columns->time_s),
                .axes = varied_knobs(columns->knobs),
                .subjects = subjects};
  if (slices.axes.empty()) {
    return slices;
  }
  slices.segments = bundle(*columns, mask, slices.scale);
  const std::vector<Knob>& knobs = columns->knobs;
  if (subjects.up != subjects.across &&
      knobs[subjects.up].values.size() * knobs[subjects.across].values.size() <= max_cells) {
    slices.cells = group_by(*columns, mask, std::array{subjects.up, subjects.across});
  }
  slices.effect = group_by(*columns, mask, std::array{subjects.effect});

  const int bins = columns->size() < 200 ? 12 : 24;
  std::vector<double> edges_s;
  for (int edge = bins; edge >= 0; --edge) {
    edges_s.push_back(slices.scale.time_at(static_cast<double>(edge) / bins));
  }
  slices.bins = histogram(*columns, mask, edges_s);
  std::ranges::reverse(slices.bins);
  const double median_s =
      time_of_fastest(*columns, analysis::Mask(columns->size(), 1), 0.5).value_or(slices.scale.slowest_s);
  const double median_share = std::clamp(slices.scale.share_of(median_s), 0.01, 0.99);
  slices.contrast = std::clamp(std::log(0.3) / std::log(median_share), 1.0, 24.0);
  return slices;
}

Filter knobs_only(const Filter& filter) {
  return {.hidden_values = filter.hidden_values};
}

} // namespace

Survey::Survey(Workspace& workspace) : workspace_(workspace) {
  const Selection& selection = workspace.selection();
  rest_.setSingleShot(true);
  connect(&rest_, &QTimer::timeout, this, &Survey::weigh);
  connect(&selection, &Selection::replaced, this, &Survey::forget);
  connect(&selection, &Selection::extended, this, &Survey::refresh);
  connect(&selection, &Selection::filter_changed, this, [this] {
    if (active_) {
      slice();
      rest_.start(rest_ms);
    }
  });
}

void Survey::set_active(bool active) {
  active_ = active;
  refresh();
}

void Survey::choose_across(std::size_t knob) {
  const Subjects now = subjects();
  up_ = knob == now.up ? now.across : now.up;
  across_ = knob;
  refresh();
}

void Survey::choose_up(std::size_t knob) {
  const Subjects now = subjects();
  across_ = knob == now.across ? now.up : now.across;
  up_ = knob;
  refresh();
}

void Survey::choose_effect(std::size_t knob) {
  effect_ = knob;
  refresh();
}

Subjects Survey::subjects() const {
  const std::vector<Knob>& knobs = workspace_.selection().columns().knobs;
  std::vector<std::size_t> order = ranking_;
  std::ranges::copy_if(varied_knobs(knobs), std::back_inserter(order),
                       [this](std::size_t knob) { return std::ranges::count(ranking_, knob) == 0; });
  if (order.empty()) {
    return {};
  }
  std::size_t across = order.front();
  std::size_t up = order[order.size() > 1 ? 1 : 0];
  // The chart is wider than it is tall.
  if (knobs[up].values.size() > knobs[across].values.size()) {
    std::swap(across, up);
  }
  return {across_.value_or(across), up_.value_or(up), effect_.value_or(order.front())};
}

bool Survey::invalid(std::size_t cell) const {
  const store::Study& study = workspace_.selection().study();
  if (study.space_size.exact && static_cast<double>(slices_.columns->size()) >= study.space_size.count) {
    return slices_.cells[cell].trials == 0;
  }
  return walked_for_ == std::pair(slices_.subjects.up, slices_.subjects.across) && cell < invalid_.size() &&
         invalid_[cell];
}

QString Survey::why_empty() const {
  if (slices_.columns->size() == 0) {
    return workspace_.selection().study().trials > 0 ? "Reading the trials…"
                                                     : "Trials show here as they end.";
  }
  return slices_.axes.empty() ? "No knob has more than one value." : "";
}

bool Survey::busy() const {
  return slicer_.busy() || weigher_.busy() || walker_.busy() || rest_.isActive();
}

Job::Failed Survey::report() {
  return [this](const std::string& message) { Q_EMIT workspace_.problem(QString::fromStdString(message)); };
}

void Survey::forget() {
  for (Job* job : {&slicer_, &weigher_, &walker_}) {
    job->cancel();
  }
  across_ = up_ = effect_ = std::nullopt;
  ranking_.clear();
  slices_ = {};
  importance_.reset();
  weighed_for_.reset();
  walked_for_.reset();
  Q_EMIT sliced();
  Q_EMIT weighed();
}

void Survey::refresh() {
  if (active_) {
    slice();
    weigh();
    walk();
  }
}

void Survey::slice() {
  stale_ = slicer_.busy();
  if (stale_) {
    return;
  }
  const Selection& selection = workspace_.selection();
  slicer_.run([columns = selection.snapshot(), mask = selection.mask(), gauge = Gauge::of(selection.study()),
               wanted = subjects()] { return make_slices(columns, mask, gauge, wanted); },
              [this, turn = workspace_.turn()](const Slices& made) {
                slices_ = made;
                Q_EMIT sliced();
                hold_until_repainted(turn, this);
                if (stale_) {
                  slice();
                }
              },
              report());
}

void Survey::weigh() {
  const Selection& selection = workspace_.selection();
  const Filter filter = knobs_only(selection.filter());
  const std::size_t trials = selection.columns().size();
  const double enough = is_active(selection.study()) ? growth : 1;
  if (!active_ || weigher_.busy() || selection.loading() ||
      (weighed_for_ && weighed_for_->first == filter &&
       static_cast<double>(trials) <= enough * static_cast<double>(weighed_for_->second))) {
    return;
  }
  weighed_for_ = {filter, trials};
  weigher_.run(
      [columns = selection.snapshot(), filter] { return knob_importance(*columns, filter.mask(*columns)); },
      [this, filter, turn = workspace_.turn()](const analysis::Importance& found) {
        importance_ = found;
        if (filter == Filter() || ranking_.empty()) {
          ranking_.resize(found.knobs.size());
          std::ranges::transform(found.knobs, ranking_.begin(), &analysis::KnobShare::knob);
        }
        Q_EMIT weighed();
        hold_until_repainted(turn, this);
        if (subjects() != slices_.subjects) {
          slice();
        }
        walk();
        weigh();
      },
      report());
}

void Survey::walk() {
  const store::Study& study = workspace_.selection().study();
  const std::pair pair(subjects().up, subjects().across);
  const bool whole = study.space_size.exact && static_cast<double>(study.trials) >= study.space_size.count;
  if (!importance_ || whole || pair.first == pair.second || std::exchange(walked_for_, pair) == pair ||
      study.knobs[pair.first].values.size() * study.knobs[pair.second].values.size() > max_cells) {
    return;
  }
  invalid_.clear();
  walker_.run(
      [study, pair] {
        return analysis::invalid_pairs(study::problem_of(study).space, pair.first, pair.second);
      },
      [this](const std::vector<bool>& found) {
        invalid_ = found;
        Q_EMIT sliced();
      },
      // Without the study's space, its empty cells all show as not measured.
      [](const std::string&) {});
}

} // namespace ridgeline::widgets
