// Export: picks a format and a place, writes the files off the UI thread, and says how to call the result.
#pragma once

#include "core/export/export.h"
#include "widgets/state/job.h"

#include <QDialog>

class QButtonGroup;
class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPlainTextEdit;
class QProgressBar;
class QPushButton;

namespace ridgeline::widgets {

class Notice;
class Workspace;

class ExportDialog : public QDialog {
public:
  ExportDialog(Workspace& workspace, QWidget* parent);
  // For the study on show: its best kernel, or that trial's.
  void open_for(std::optional<std::int64_t> trial);

private:
  [[nodiscard]] QWidget* make_form();
  [[nodiscard]] QWidget* make_result();
  [[nodiscard]] const exporting::Format& format() const;
  [[nodiscard]] QString full_path() const;
  void suggest_path();
  void warn_of_replacing();
  void browse();
  void start();
  void show_stage(bool working, bool done);

  Workspace& workspace_;
  std::vector<exporting::Format> formats_;
  std::vector<QLabel*> summaries_; // For each format.
  store::StudyId shown_ = 0;       // The study that the format was chosen for.
  store::Study study_;
  std::optional<std::int64_t> trial_;
  QString folder_;

  QLabel* subject_;
  QButtonGroup* choices_;
  QLineEdit* name_;
  QLineEdit* path_;
  QComboBox* accuracy_;
  QLabel* replacing_;
  QCheckBox* force_;
  QLabel* written_;
  QLabel* warning_;
  QPlainTextEdit* usage_;
  QWidget* form_;
  QWidget* result_;
  Notice* error_;
  QProgressBar* progress_;
  QPushButton* back_;
  QPushButton* close_;
  QPushButton* export_;
  Job job_;
};

} // namespace ridgeline::widgets
