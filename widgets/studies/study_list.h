// The side list of the library's networks and studies, with its search box, and under it the traces that were
// opened.
#pragma once

#include <QFrame>

class QLabel;
class QLineEdit;
class QListView;
class QStandardItemModel;

namespace ridgeline::widgets {

class StudyModel;
class Workspace;

class StudyList : public QFrame {
public:
  explicit StudyList(Workspace& workspace);

  void focus_search();
  // Marks the selection's study only while the window shows it.
  void set_marking(bool marking);
  // Likewise the latest trace.
  void set_marking_trace(bool marking);

private:
  void refresh();
  void mark();
  void list_trace(const QStringList& paths, const QString& title, const QString& summary);

  Workspace& workspace_;
  StudyModel* model_;
  QLineEdit* search_;
  QListView* list_;
  QLabel* heading_;
  QLabel* empty_;
  QLabel* networks_heading_;
  StudyModel* network_model_;
  QListView* networks_;
  QLabel* traces_heading_;
  QStandardItemModel* trace_model_;
  QListView* traces_;
  bool marking_ = false;
  bool marking_trace_ = false;
  int latest_trace_ = -1;
};

} // namespace ridgeline::widgets
