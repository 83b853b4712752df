// The page of New study that names an ONNX or TFLite file and says how to run it. It reads the model off the
// UI thread, and lists its distinct tasks and what cannot run.
#pragma once

#include "core/network/tune/tuning.h"
#include "widgets/state/job.h"

#include <QTimer>
#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QStandardItemModel;
class QTableView;

namespace ridgeline::widgets {

class NetworkForm : public QWidget {
public:
  struct Reading {
    struct Entry {
      std::string task;
      std::string title;
      std::int64_t count = 0;
      double flops = 0; // Of them all.
    };

    network::Model model;
    std::vector<Entry> tasks;
    std::string unsupported;
    std::string summary; // A few lines on its inputs, work and weights.
  };

  explicit NetworkForm(std::function<void()> changed);

  void set_path(const QString& path);
  // Empty until the file has been read, and if it cannot be, in which case the form shows why.
  [[nodiscard]] const std::optional<Reading>& reading() const { return reading_; }
  [[nodiscard]] network::Settings settings() const;
  [[nodiscard]] bool busy() const { return job_.busy() || typing_.isActive(); }

private:
  void read_soon();
  void read();
  void take(std::optional<Reading> reading, const std::string& error);

  std::function<void()> changed_;
  QLineEdit* path_;
  QLineEdit* shapes_;
  QLineEdit* batches_;
  QComboBox* layout_;
  QCheckBox* fuses_;
  QCheckBox* allows_vendor_;
  QLabel* error_;
  QStandardItemModel* tasks_;
  QTableView* table_;
  std::optional<Reading> reading_;
  QTimer typing_; // A large model takes seconds to read, so not every keystroke starts that.
  Job job_;
};

} // namespace ridgeline::widgets
