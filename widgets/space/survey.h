// All that the Space view's charts show, worked out off the UI thread from a snapshot of the trials. A change
// that comes during the work waits for it rather than cancelling it, so a long drag keeps the charts moving.
#pragma once

#include "core/tuner/analysis/importance.h"
#include "core/tuner/analysis/slices.h"
#include "widgets/space/bundles.h"
#include "widgets/state/filter.h"
#include "widgets/state/job.h"

#include <QTimer>

namespace ridgeline::widgets {

class Workspace;

// Which knobs the charts are of.
struct Subjects {
  std::size_t across = 0; // The heatmap's.
  std::size_t up = 0;
  std::size_t effect = 0;
  bool operator==(const Subjects&) const = default;
};

struct Slices {
  std::shared_ptr<const analysis::Columns> columns = std::make_shared<analysis::Columns>();
  ResultScale scale;
  std::vector<std::size_t> axes; // The varied knobs.
  std::vector<Segment> segments;
  // A line's heat is its share to this power, so that lines still differ where most trials are near the best.
  double contrast = 1;
  Subjects subjects;
  std::vector<analysis::Group> cells; // Row by row from the foot. Empty if they would be too many to see.
  std::vector<analysis::Group> effect;
  std::vector<analysis::Bin> bins; // Of equal width on the scale, the slowest first.
};

class Survey : public QObject {
  Q_OBJECT
public:
  explicit Survey(Workspace& workspace);

  // Nothing is worked out while it is off.
  void set_active(bool active);
  // A knob that the user has not chosen follows the most important ones.
  void choose_across(std::size_t knob);
  void choose_up(std::size_t knob);
  void choose_effect(std::size_t knob);

  [[nodiscard]] const Slices& slices() const { return slices_; }
  // Of the trials whose knobs the filter passes. Bounds on the result would hide the very thing to explain.
  [[nodiscard]] const std::optional<analysis::Importance>& importance() const { return importance_; }
  // Whether it is sure that no valid config lies in that one of Slices::cells.
  [[nodiscard]] bool invalid(std::size_t cell) const;
  // What the charts say when they have nothing to show. Empty if they have.
  [[nodiscard]] QString why_empty() const;

  [[nodiscard]] bool slicing() const { return slicer_.busy(); }
  [[nodiscard]] bool busy() const;

Q_SIGNALS:
  void sliced();
  void weighed();

private:
  [[nodiscard]] Subjects subjects() const;
  void forget();
  void refresh();
  void slice();
  void weigh();
  void walk();
  [[nodiscard]] Job::Failed report();

  Workspace& workspace_;
  bool active_ = false;
  std::optional<std::size_t> across_;
  std::optional<std::size_t> up_;
  std::optional<std::size_t> effect_;
  std::vector<std::size_t> ranking_; // Over all the trials, so that a brush leaves the charts on their knobs.

  Slices slices_;
  bool stale_ = false;
  std::optional<analysis::Importance> importance_;
  std::optional<std::pair<Filter, std::size_t>> weighed_for_; // And how many trials there were.
  std::optional<std::pair<std::size_t, std::size_t>> walked_for_;
  std::vector<bool> invalid_;

  QTimer rest_; // Importance waits for a brush to stop moving.
  Job slicer_;
  Job weigher_;
  Job walker_;
};

} // namespace ridgeline::widgets
