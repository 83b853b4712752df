// The tables under a timeline: any of `ridgeline stats`' reports, over the whole trace or the selected range,
// worked out on another thread.
#pragma once

#include "widgets/state/job.h"
#include "widgets/timeline/painting/viewport.h"
#include "widgets/timeline/report_model.h"

#include <QFrame>

#include <optional>

class QCheckBox;
class QComboBox;
class QLabel;
class QTableView;

namespace ridgeline::widgets {

class Workspace;

class SummaryPanel : public QFrame {
public:
  // What a click on a row leads to.
  struct Listeners {
    std::function<void(const QString& name)> named;
    std::function<void(const TimeRange&)> timed;
  };

  SummaryPanel(Workspace& workspace, Listeners listeners);

  void set_trace(const trace::Trace& trace);
  void set_range(const std::optional<TimeRange>& range);
  // Adds a table of each kernel's total beside that in `other`, and shows it.
  void compare_with(const trace::Trace& other, const QString& title);
  [[nodiscard]] bool busy() const { return job_.busy(); }

private:
  void refresh(bool choose);
  void show_report(const trace::Report& report);
  void follow_row(int row);

  Listeners listeners_;
  trace::Trace trace_;
  trace::Trace other_;
  std::optional<TimeRange> range_;
  QComboBox* kind_;
  QLabel* scope_;
  QCheckBox* short_names_;
  ReportModel* model_;
  QTableView* table_;
  QLabel* empty_;
  bool choosing_ = false; // The first report that has rows is still to be found.
  Job job_;
};

} // namespace ridgeline::widgets
