// The Compare view: runs strategies on recorded spaces over many seeds, and shows how near each comes to the
// optimum.
#pragma once

#include "widgets/compare/contest.h"
#include "widgets/state/job.h"
#include "widgets/state/view.h"

class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;
class QTableView;

namespace ridgeline::widgets {

class CompareForm;
class Notice;
class ShareChart;
class StandingModel;
class Workspace;

class CompareView : public View {
public:
  explicit CompareView(Workspace& workspace);
  // Ends a comparison that is running.
  ~CompareView() override;

  [[nodiscard]] Chart* chart() override;
  [[nodiscard]] bool busy() const override { return job_.busy(); }
  bool take_files(const std::vector<std::filesystem::path>& paths) override;
  [[nodiscard]] QString problem() const override;

private:
  [[nodiscard]] QWidget* make_side();
  void start();
  void cancel();
  void show_progress(const QString& text, std::size_t done, std::size_t total);
  void show_contest(const Contest& contest);
  void show_state();

  Contest contest_;
  CompareForm* form_;
  Notice* error_;
  QLabel* status_;
  QProgressBar* progress_;
  QPushButton* run_;
  QComboBox* space_;
  ShareChart* chart_;
  StandingModel* model_;
  QTableView* table_;
  std::stop_source stop_;
  Job job_;
};

} // namespace ridgeline::widgets
