// The page of one study: its title, actions and figures, a tab for each view of it, and the trial table and
// the picked trial, which all those views share. The view of a network or a range has the page to itself,
// under the title.
#pragma once

#include <QWidget>

class QLabel;
class QSettings;
class QSplitter;
class QStackedWidget;
class QTabBar;

namespace ridgeline::widgets {

class Headline;
class Notice;
class StudyActions;
class TrialTable;
class View;
class Workspace;

class StudyPage : public QWidget {
public:
  StudyPage(Workspace& workspace, const StudyActions& actions);

  // Choosing the tab asks the workspace for the view of that name. The tabs show once there are two.
  void add_tab(const QString& name, const QString& title);
  // Takes over `view`, if it has not yet.
  void show_view(const QString& name, View* view);
  void focus_filter();
  void save_layout(QSettings& settings) const;

protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

private:
  [[nodiscard]] QWidget* make_empty_state();
  void refresh();
  // Shares the height between the view and the table, as the user last did for this view.
  void split();

  Workspace& workspace_;
  QWidget* empty_;
  QWidget* content_;
  QLabel* title_;
  QLabel* state_;
  QLabel* subtitle_;
  Notice* failure_;
  Headline* headline_;
  QWidget* heading_;
  QWidget* tab_row_;
  QTabBar* tabs_;
  QStackedWidget* views_;
  TrialTable* table_;
  QSplitter* down_;
  QSplitter* across_;
  QString split_key_ = "layout/share";
  int wanted_height_ = 0;
  QString whole_view_; // The name of the view on show, if it has the page to itself.
};

} // namespace ridgeline::widgets
