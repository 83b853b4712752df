// The Network view: how fast the whole is, how that has changed, and where its time goes.
#pragma once

#include "core/library/store/records.h"
#include "widgets/state/job.h"
#include "widgets/state/view.h"

class QLabel;

namespace ridgeline::widgets {

struct Breakdown;
class Headline;
class LatencyChart;
class LayerChart;
class LayerTable;
class Notice;
class Workspace;

class NetworkView : public View {
public:
  explicit NetworkView(Workspace& workspace);

  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override { return reading_.busy(); }
  bool focus_search() override;
  [[nodiscard]] QString problem() const override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  [[nodiscard]] QWidget* make_empty_state();
  void read();
  void show_breakdown(const Breakdown& breakdown);

  Workspace& workspace_;
  QWidget* empty_;
  QWidget* content_;
  Notice* fault_;
  Headline* headline_;
  LayerTable* layers_;
  QLabel* latency_title_;
  LatencyChart* latency_;
  LayerChart* columns_;
  std::pair<std::filesystem::path, store::StudyId> shown_; // Whose breakdown it is.
  bool is_behind_ = false;                                 // The study changed during a reading.
  Job reading_;
};

} // namespace ridgeline::widgets
