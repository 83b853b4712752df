// What to compare: recorded files, strategies, seeds and trials.
#pragma once

#include "core/tuner/study/compare.h"
#include "widgets/state/compare_order.h"

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QListWidget;

namespace ridgeline::widgets {

class CompareForm : public QWidget {
public:
  CompareForm();

  // Leaves out those that it has.
  void add_files(const std::vector<std::filesystem::path>& paths);
  void fill(const CompareOrder& order);

  [[nodiscard]] std::vector<std::filesystem::path> files() const;
  // With no spaces, since the files are yet to be read. Throws InputError.
  [[nodiscard]] study::ComparePlan read() const;

private:
  QListWidget* files_;
  std::vector<QCheckBox*> strategies_;
  QLineEdit* seeds_;
  QLineEdit* trials_;
};

} // namespace ridgeline::widgets
