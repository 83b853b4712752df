#include "widgets/state/selection.h"

#include <algorithm>

namespace ridgeline::widgets {

const Trial* Selection::trial(std::int64_t number) const {
  const auto found = std::ranges::lower_bound(trials_, number, {}, &Trial::number);
  return found != trials_.end() && found->number == number ? &*found : nullptr;
}

std::shared_ptr<const analysis::Columns> Selection::snapshot() const {
  if (!snapshot_ || snapshot_->size() != columns_.size()) {
    snapshot_ = std::make_shared<const analysis::Columns>(columns_);
  }
  return snapshot_;
}

const Trial* Selection::picked() const {
  if (const Trial* own = trial(pick_)) {
    return own;
  }
  if (study_.best) {
    return trial(study_.best->trial);
  }
  return trials_.empty() ? nullptr : &trials_.back();
}

void Selection::pick(std::int64_t number) {
  if (std::exchange(pick_, number) != number) {
    Q_EMIT pick_changed();
  }
}

void Selection::set_filter(Filter filter) {
  if (filter == filter_) {
    return;
  }
  filter_ = std::move(filter);
  passes_ = filter_.mask(columns_);
  Q_EMIT filter_changed();
}

void Selection::keep_fastest(int percent) {
  Filter filter{.hidden_statuses = filter_.hidden_statuses, .hidden_values = filter_.hidden_values};
  const auto time_s = time_of_fastest(columns_, filter.mask(columns_), percent / 100.0);
  if (time_s && percent < 100) {
    filter.max_time_s = *time_s;
  }
  fastest_ = {filter, time_s ? percent : 100};
  set_filter(std::move(filter));
}

void Selection::replace(store::Study study) {
  study_ = std::move(study);
  // Models still point at the old trials until they hear of this.
  const std::deque<Trial> old = std::exchange(trials_, {});
  columns_ = analysis::Columns(study_.knobs);
  ceilings_ = {};
  roof_ = roof_of(study_, ceilings_);
  snapshot_.reset();
  passes_.clear();
  pick_ = 0;
  filter_ = {};
  Q_EMIT replaced();
  Q_EMIT pick_changed();
}

const Trial* Selection::start() const {
  const auto first = std::ranges::find(trials_, Status::ok, &Trial::status);
  return first == trials_.end() || study_.recorded ? nullptr : &*first;
}

void Selection::set_ceilings(analysis::Ceilings ceilings) {
  ceilings_ = std::move(ceilings);
  roof_ = roof_of(study_, ceilings_);
  Q_EMIT extended();
}

void Selection::revise(store::Study study, std::vector<Trial> trials) {
  const auto known = trials.begin() + std::min(std::ssize(trials), std::ssize(trials_));
  std::move(trials.begin(), known, trials_.begin());
  trials.erase(trials.begin(), known);
  columns_ = analysis::Columns(study_.knobs);
  std::ranges::for_each(trials_, [this](const Trial& each) { columns_.add(each); });
  snapshot_.reset();
  passes_ = filter_.mask(columns_);
  Q_EMIT revised();
  if (const int percent = kept_percent(); percent < 100) {
    keep_fastest(percent);
  }
  extend(std::move(study), std::move(trials));
  Q_EMIT pick_changed();
}

void Selection::extend(store::Study study, std::vector<Trial> trials) {
  const Trial* before = picked();
  const auto basis = [](const store::Study& each) {
    return std::pair(each.best ? each.best->time_s : 0, each.baseline.peak_gflops);
  };
  roof_ = basis(study) == basis(study_) && study.flops == study_.flops ? roof_ : roof_of(study, ceilings_);
  study_ = std::move(study);
  for (Trial& each : trials) {
    passes_.push_back(filter_.passes(each) ? 1 : 0);
    columns_.add(each);
    trials_.push_back(std::move(each));
  }
  Q_EMIT extended();
  if (picked() != before) {
    Q_EMIT pick_changed();
  }
}

} // namespace ridgeline::widgets
