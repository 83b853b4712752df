// The study on show, its picked trial and its filter. There is one for the whole window: a view changes it
// and hears of changes from it, and never speaks to another view.
#pragma once

#include "widgets/state/filter.h"

#include <QObject>

#include <deque>

namespace ridgeline::widgets {

class Selection : public QObject {
  Q_OBJECT
public:
  // Its id is 0 while there is none.
  [[nodiscard]] const store::Study& study() const { return study_; }
  // Those read so far, in order. They keep their addresses until the study is replaced.
  [[nodiscard]] const std::deque<Trial>& trials() const { return trials_; }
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

  // Shows another study, with no trials, pick or filter.
  void replace(store::Study study);
  // A newer state of the same study, and its next trials.
  void extend(store::Study study, std::vector<Trial> trials);

Q_SIGNALS:
  void replaced();
  // The study has changed, and may have more trials.
  void extended();
  void pick_changed();
  void filter_changed();

private:
  store::Study study_;
  std::deque<Trial> trials_;
  std::int64_t pick_ = 0;
  Filter filter_;
  std::vector<char> passes_;
};

} // namespace ridgeline::widgets
