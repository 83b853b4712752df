// The New study view: the two forms, beside a summary of the study that they describe.
#pragma once

#include "core/network/tune/tuning.h"
#include "widgets/state/job.h"
#include "widgets/state/view.h"

class QLabel;
class QPlainTextEdit;
class QPushButton;

namespace ridgeline::widgets {

class Notice;
class SearchForm;
class TaskForm;
class Workspace;

class NewStudyView : public View {
public:
  explicit NewStudyView(Workspace& workspace);
  [[nodiscard]] bool busy() const override;
  bool take_files(const std::vector<std::filesystem::path>& paths) override;
  // An empty path only turns to the form.
  void take_network(const QString& path);
  [[nodiscard]] QString problem() const override;

private:
  [[nodiscard]] QWidget* make_summary();
  void refresh();
  void size_space();
  store::StudyId start();
  void show_buttons();

  Workspace& workspace_;
  TaskForm* task_;
  SearchForm* search_;
  QLabel* title_;
  QLabel* tensors_;
  QLabel* size_;
  QLabel* size_caption_;
  Notice* refusal_;
  QPlainTextEdit* command_;
  QPushButton* copy_;
  QPushButton* queue_;
  QPushButton* start_;
  std::optional<study::StudyPlan> plan_;
  std::optional<network::NetworkPlan> network_; // In its place, for a network.
  std::string sized_;                           // What the size on show, or on its way, is for.
  Job sizing_;
};

} // namespace ridgeline::widgets
