// The Timeline view: one trace, from one file or several, with its summaries and the selected event.
#pragma once

#include "core/base/files/outputs.h"
#include "widgets/state/job.h"
#include "widgets/state/view.h"

class QLabel;

namespace ridgeline::trace {
struct Trace;
}

namespace ridgeline::widgets {

class EventPanel;
class Notice;
class SearchBox;
class SummaryPanel;
class TimelineChart;
class TraceLoader;
class Workspace;

class TimelineView : public View {
public:
  using Paths = std::vector<std::filesystem::path>;

  explicit TimelineView(Workspace& workspace);

  // Files that are on show already, and have not changed, keep their zoom.
  void open(const Paths& paths);
  void compare_with(const Paths& paths);
  // As Chrome's JSON.
  void export_to(const std::filesystem::path& path, const Overwrite& overwrite = {});
  void ask_to_compare();
  void ask_to_export();

  // Null until there is a trace.
  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override;
  [[nodiscard]] QString problem() const override;
  bool focus_search() override;

private:
  [[nodiscard]] QWidget* make_empty_state();
  [[nodiscard]] QWidget* make_content();
  void show_trace(const trace::Trace& trace);
  void show_failure(const QString& message);

  Workspace& workspace_;
  Paths paths_;
  std::filesystem::file_time_type written_; // The latest of their times.
  Notice* failure_;
  TraceLoader* loader_;
  QLabel* title_;
  QLabel* subtitle_;
  QLabel* warnings_;
  TimelineChart* chart_;
  SearchBox* search_;
  SummaryPanel* summary_;
  EventPanel* event_;
  QWidget* empty_;
  QWidget* content_;
  Job linking_;
  Job exporting_;
};

} // namespace ridgeline::widgets
