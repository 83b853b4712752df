#include "widgets/state/selection.h"

#include <algorithm>

namespace ridgeline::widgets {

const Trial* Selection::trial(std::int64_t number) const {
  const auto found = std::ranges::lower_bound(trials_, number, {}, &Trial::number);
  return found != trials_.end() && found->number == number ? &*found : nullptr;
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
  std::ranges::transform(trials_, passes_.begin(),
                         [this](const Trial& each) { return filter_.passes(each); });
  Q_EMIT filter_changed();
}

void Selection::replace(store::Study study) {
  study_ = std::move(study);
  // Models still point at the old trials until they hear of this.
  const std::deque<Trial> old = std::exchange(trials_, {});
  passes_.clear();
  pick_ = 0;
  filter_ = {};
  Q_EMIT replaced();
  Q_EMIT pick_changed();
}

void Selection::extend(store::Study study, std::vector<Trial> trials) {
  const Trial* before = picked();
  study_ = std::move(study);
  for (Trial& each : trials) {
    passes_.push_back(static_cast<char>(filter_.passes(each)));
    trials_.push_back(std::move(each));
  }
  Q_EMIT extended();
  if (picked() != before) {
    Q_EMIT pick_changed();
  }
}

} // namespace ridgeline::widgets
