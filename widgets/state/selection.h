// The study on show, its picked trial and its filter. There is one for the whole window: a view changes it
// and hears of changes from it, and never speaks to another view.
#pragma once

#include "core/explain/roof.h"
#include "widgets/state/filter.h"

#include <QObject>

#include <deque>
#include <memory>

namespace ridgeline::widgets {

// What the buttons and the menu offer to keep.
inline constexpr std::array fastest_percents{1, 5, 10};

class Selection : public QObject {
  Q_OBJECT
public:
  // Its id is 0 while there is none.
  [[nodiscard]] const store::Study& study() const { return study_; }
  // Those read so far, in order. They keep their addresses until the study is replaced.
  [[nodiscard]] const std::deque<Trial>& trials() const { return trials_; }
  // The same trials, flat.
  [[nodiscard]] const analysis::Columns& columns() const { return columns_; }
  // A copy of those that never changes, for another thread.
  [[nodiscard]] std::shared_ptr<const analysis::Columns> snapshot() const;
  // What limits the study's best.
  [[nodiscard]] const std::optional<analysis::Roof>& roof() const { return roof_; }
  // The first ok trial, from which the gain of tuning counts. Null if there is none, or the times are
  // recorded.
  [[nodiscard]] const Trial* start() const;
  // Null if it has not been read.
  [[nodiscard]] const Trial* trial(std::int64_t number) const;
  [[nodiscard]] bool loading() const { return std::ssize(trials_) < study_.trials; }

  // The user's pick, or else the best so far, or else the latest. Null with no trials.
  [[nodiscard]] const Trial* picked() const;
  [[nodiscard]] bool follows_best() const { return pick_ == 0; }
  // 0 goes back to following the best. The trial need not have been read yet.
  void pick(std::int64_t number);

  [[nodiscard]] const Filter& filter() const { return filter_; }
  void set_filter(Filter filter);
  // `index` is a position in trials().
  [[nodiscard]] bool passes(std::size_t index) const { return passes_[index] != 0; }
  [[nodiscard]] const analysis::Mask& mask() const { return passes_; }
  // Bounds the filter's time so that it keeps this share of the ok trials whose knobs it passes. 100 takes
  // the bounds away.
  void keep_fastest(int percent);
  // What that was last given, or 100 if the filter has changed since.
  [[nodiscard]] int kept_percent() const { return filter_ == fastest_.first ? fastest_.second : 100; }

  // Shows another study, with no trials, pick or filter.
  void replace(store::Study study);
  // A newer state of the same study, and its next trials.
  void extend(store::Study study, std::vector<Trial> trials);

  // Likewise, but with all its trials, since those that were read have changed.
  void revise(store::Study study, std::vector<Trial> trials);
  // The speeds of the device's memory, once they are known.
  void set_ceilings(analysis::Ceilings ceilings);

Q_SIGNALS:
  void replaced();
  // The study has changed, and may have more trials.
  void extended();
  // The times or statuses of its trials have changed. `extended` follows.
  void revised();
  void pick_changed();
  void filter_changed();

private:
  store::Study study_;
  analysis::Ceilings ceilings_;
  std::optional<analysis::Roof> roof_;
  std::deque<Trial> trials_;
  analysis::Columns columns_;
  mutable std::shared_ptr<const analysis::Columns> snapshot_; // Made when first asked for.
  std::int64_t pick_ = 0;
  Filter filter_;
  analysis::Mask passes_;
  std::pair<Filter, int> fastest_{{}, 100};
};

} // namespace ridgeline::widgets
