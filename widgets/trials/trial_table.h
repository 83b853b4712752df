// The table of trials, with the box in which the window's filter is typed.
#pragma once

#include <QFrame>

class QLabel;
class QLineEdit;
class QTableView;

namespace ridgeline::widgets {

class Selection;
class TrialModel;

class TrialTable : public QFrame {
public:
  explicit TrialTable(Selection& selection);
  void focus_filter();

private:
  void fit_columns();
  void read_filter();
  void write_filter();
  void show_count();
  void show_pick(bool scroll);

  Selection& selection_;
  TrialModel* model_;
  QTableView* table_;
  QLineEdit* filter_;
  QLabel* count_;
  QString filter_error_;
  bool typing_ = false; // The filter is being set from the box.
};

} // namespace ridgeline::widgets
