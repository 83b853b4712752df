// The one window: a bar, the list of studies, and whichever view is on show. It decides what to show, and
// knows the views only through their table.
#pragma once

#include "widgets/state/workspace.h"
#include "widgets/theme/theme_choice.h"

#include <QMainWindow>
#include <QTimer>

class QLabel;
class QSplitter;
class QStackedWidget;

namespace ridgeline::widgets {

class Notice;
class StudyActions;
class StudyList;
class StudyPage;
class TimelineView;
class View;

class MainWindow : public QMainWindow {
public:
  struct Setup {
    std::filesystem::path library;
    store::StudyId study = 0; // 0 is the newest, a running one first.
    std::string view;         // Empty is Live if there is a study, else Start.
    std::optional<Theme> theme;
    std::vector<std::filesystem::path> files; // Recorded spaces, traces, or one kernel or network, to open.
    std::string filter;                       // In words, for the first study shown.
    CompareOrder comparison;                  // For the Compare view.
  };

  explicit MainWindow(const Setup& setup);
  ~MainWindow() override;

  [[nodiscard]] Workspace& workspace() { return workspace_; }
  [[nodiscard]] ThemeChoice& theme() { return theme_; }
  [[nodiscard]] const StudyActions& study_actions() const { return *actions_; }
  // Null until the library has been listed.
  [[nodiscard]] View* view() const { return view_; }
  // Whether all that it should show has arrived.
  [[nodiscard]] bool settled() const;

  // The error on show about a file or the library, if there is one.
  [[nodiscard]] QString problem() const;

  void open_files(const std::vector<std::filesystem::path>& paths);
  void show_view(const QString& name);
  TimelineView& show_timeline();
  void ask_to_open();
  void focus_search();
  void focus_filter();

protected:
  bool focusNextPrevChild(bool next) override;
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

private:
  [[nodiscard]] QWidget* make_bar();
  StudyPage& study_page();
  void show_study(store::StudyId id);
  [[nodiscard]] QString view_for_study();
  void follow_study();
  void select_whole(const QString& view);
  void choose_what_to_show();
  void apply_asked_filter();
  void name_library();

  ThemeChoice theme_;
  Workspace workspace_;
  std::optional<Setup> opening_; // What was asked for, until the library has been listed.
  StudyActions* actions_;
  StudyList* list_;
  Notice* notice_;
  QLabel* remark_;
  QTimer remark_timer_;
  QStackedWidget* pages_;
  QSplitter* splitter_;
  StudyPage* study_page_ = nullptr;
  std::map<QString, View*> views_;
  View* view_ = nullptr;
  QString view_name_;
  QString study_view_name_ = "live";
  store::StudyId explained_ = 0;          // The last study whose failure led to the Kernel view.
  std::string asked_filter_;              // Until there is a study to apply it to.
  QString recording_view_name_ = "space"; // What the next recorded space opens in.
};

} // namespace ridgeline::widgets
