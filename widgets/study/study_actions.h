// What the user can do to the study on show and its picked trial. Menus, shortcuts and buttons share these,
// so they always agree on what is possible.
#pragma once

#include <QObject>

class QAction;
class QMenu;

namespace ridgeline::widgets {

class ExportDialog;
class Workspace;

class StudyActions : public QObject {
public:
  // Dialogs open over `window`, which owns this.
  StudyActions(Workspace& workspace, QWidget* window);

  // All are disabled while the window shows no study.
  void set_on_show(bool on_show);

  QAction* const pause; // Also Resume.
  QAction* const stop;
  QAction* const add_budget;
  QAction* const export_best;
  QAction* const pick_best;
  QAction* const edit_trial;
  QAction* const copy_config;
  QAction* const export_trial;
  QAction* const profile_trial;
  QAction* const read_counters;
  QAction* const replay; // Sets up a search of a recorded study's file.
  QAction* const tune_here;
  QAction* const go_home; // From a layer's study to its network.
  QAction* const narrow;  // To the filter's values.
  QAction* const widen;
  QAction* const undo_narrowing;
  QMenu* const pin;

private:
  [[nodiscard]] bool can_pause() const;
  void refresh();
  void rerun_trial(bool counts);
  void open_export(std::optional<std::int64_t> trial);

  Workspace& workspace_;
  QWidget* window_;
  ExportDialog* export_dialog_ = nullptr;
  bool on_show_ = false;
};

} // namespace ridgeline::widgets
