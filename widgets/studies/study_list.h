// The side list of the library's studies, with its search box.
#pragma once

#include <QFrame>

class QLabel;
class QLineEdit;
class QListView;

namespace ridgeline::widgets {

class StudyModel;
class Workspace;

class StudyList : public QFrame {
public:
  explicit StudyList(Workspace& workspace);

  void focus_search();
  // Marks the selection's study only while the window shows it.
  void set_marking(bool marking);

private:
  void refresh();
  void mark();

  Workspace& workspace_;
  StudyModel* model_;
  QLineEdit* search_;
  QListView* list_;
  QLabel* empty_;
  bool marking_ = false;
};

} // namespace ridgeline::widgets
