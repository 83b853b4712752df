// The Range view: how fast one export is across a range of sizes, and which kernel serves each size.
#pragma once

#include "widgets/range/range_figures.h"
#include "widgets/state/job.h"
#include "widgets/state/view.h"

class QTableView;

namespace ridgeline::widgets {

class SpeedChart;
class Workspace;

class RangeView : public View {
public:
  explicit RangeView(Workspace& workspace);

  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override { return job_.busy(); }
  [[nodiscard]] QString problem() const override;

protected:
  void showEvent(QShowEvent* event) override;

private:
  [[nodiscard]] QWidget* make_empty_state();
  [[nodiscard]] QWidget* make_sizes_panel();
  void read();
  void show_reading(RangeReading reading);
  // The position of the selected size among the report's points, or -1.
  [[nodiscard]] int picked() const;
  void pick(int point);
  void show_pick();
  void open_picked();

  Workspace& workspace_;
  RangeReading reading_;
  QWidget* empty_;
  QWidget* content_;
  Notice* fault_;
  Headline* headline_;
  SpeedChart* speed_;
  RowsModel* rows_;
  QTableView* table_;
  QLabel* tally_;
  QLabel* config_;
  QPushButton* open_;
  std::pair<std::filesystem::path, store::StudyId> shown_; // Whose reading it is.
  bool is_behind_ = false;                                 // The study changed during a reading.
  Job job_;
};

} // namespace ridgeline::widgets
