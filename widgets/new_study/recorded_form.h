// The page of New study that names a recorded space, and reads it off the UI thread.
#pragma once

#include "core/space/trial/recording.h"
#include "widgets/state/job.h"

#include <QWidget>

#include <memory>

class QLabel;
class QLineEdit;

namespace ridgeline::widgets {

class RecordedForm : public QWidget {
public:
  explicit RecordedForm(std::function<void()> changed);

  void set_path(const QString& path);
  // Null until the file has been read, and if it cannot be, in which case the form shows why.
  [[nodiscard]] const std::shared_ptr<const Recording>& recording() const { return recording_; }
  [[nodiscard]] bool busy() const { return reading_.busy(); }
  [[nodiscard]] QString problem() const;

private:
  void read();

  std::function<void()> changed_;
  QLineEdit* path_;
  QLabel* error_;
  std::shared_ptr<const Recording> recording_;
  Job reading_;
};

} // namespace ridgeline::widgets
