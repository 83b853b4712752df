#include "widgets/window/menus.h"

#include "core/base/version.h"
#include "widgets/chart/chart.h"
#include "widgets/library/library_view.h"
#include "widgets/library/result_panel.h"
#include "widgets/live/overlay_menu.h"
#include "widgets/state/view.h"
#include "widgets/study/study_actions.h"
#include "widgets/theme/controls.h"
#include "widgets/timeline/timeline_view.h"
#include "widgets/window/main_window.h"
#include "widgets/window/views.h"

#include <QActionGroup>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>

namespace ridgeline::widgets {
namespace {

template <typename Act>
QAction* add_entry(QMenu* menu, const QString& text, const QKeySequence& shortcut, Act act) {
  QAction* action = menu->addAction(text);
  action->setShortcut(shortcut);
  QObject::connect(action, &QAction::triggered, menu, act);
  return action;
}

// Disabled only while the menu is open, so that the shortcut needs no word of each change of view.
void enable_while_open(QAction* action, QMenu* menu, const std::function<bool()>& applies) {
  QObject::connect(menu, &QMenu::aboutToShow, action, [action, applies] { action->setEnabled(applies()); });
  QObject::connect(menu, &QMenu::aboutToHide, action, [action] { action->setEnabled(true); });
}

void note_recent(const QStringList& paths) {
  QStringList recent = paths + QSettings().value("recent").toStringList();
  recent.removeDuplicates();
  QSettings().setValue("recent", recent.mid(0, 12));
}

void add_recent_menu(QMenu* file, MainWindow& window) {
  QMenu* menu = file->addMenu("Open &recent");
  Workspace& workspace = window.workspace();
  const auto open_now = [&workspace] { return qs(workspace.library_path().string()); };
  // The library being left is noted too, so that there is a way back to it.
  QObject::connect(&workspace, &Workspace::library_opened, menu, [open_now, left = open_now()]() mutable {
    note_recent({open_now(), std::exchange(left, open_now())});
  });
  QObject::connect(&workspace, &Workspace::recording_opened, menu,
                   [](const QString& path) { note_recent({path}); });
  QObject::connect(&workspace, &Workspace::trace_opened, menu,
                   [](const QStringList& paths) { note_recent(paths); });
  QObject::connect(&workspace, &Workspace::kernel_wanted, menu,
                   [](const QString& path) { note_recent({path}); });
  QObject::connect(&workspace, &Workspace::network_wanted, menu, [](const QString& path) {
    if (!path.isEmpty()) {
      note_recent({path});
    }
  });
  QObject::connect(file, &QMenu::aboutToShow, menu, [menu, open_now, &window] {
    menu->clear();
    for (const QString& path : QSettings().value("recent").toStringList()) {
      if (path != open_now()) {
        add_entry(menu, menu_text(path), {}, [path, &window] { window.open_files({path.toStdString()}); });
      }
    }
    menu->setEnabled(!menu->isEmpty());
  });
}

void add_chart_entries(QMenu* file, MainWindow& window) {
  const auto chart = [&window]() -> Chart* {
    const bool shown = window.view() != nullptr && window.view()->isVisible();
    return shown ? window.view()->chart() : nullptr;
  };
  const auto add = [&](const QString& text, const char* shortcut, auto act) {
    QAction* action = add_entry(file, text, QKeySequence(shortcut), [chart, act] {
      if (chart() != nullptr) {
        act(*chart());
      }
    });
    enable_while_open(action, file, [chart] { return chart() != nullptr; });
  };
  add("Save chart as &PNG…", "Ctrl+S",
      [&window](Chart& shown) { ask_to_save_chart(shown, Picture::png, window.workspace(), &window); });
  add("Save chart as &SVG…", "Ctrl+Shift+S",
      [&window](Chart& shown) { ask_to_save_chart(shown, Picture::svg, window.workspace(), &window); });
  add("&Copy chart data as CSV", "Ctrl+Shift+D",
      [&window](Chart& shown) { copy_chart(shown, window.workspace()); });
}

void add_library_menu(QMenu* menu, MainWindow& window) {
  const auto on_show = [&window] { return dynamic_cast<LibraryView*>(window.view()); };
  const auto shown = [&window, on_show] {
    window.show_view("library");
    return on_show();
  };
  add_entry(menu, "&Show the results", QKeySequence("Ctrl+Shift+L"), shown);
  add_entry(menu, "&Import…", QKeySequence("Ctrl+I"), [shown] { shown()->ask_to_import(); });
  menu->addSeparator();
  const auto has_result = [on_show] { return on_show() != nullptr && on_show()->panel() != nullptr; };
  const auto add = [&](const QString& text, const char* shortcut, auto act) {
    enable_while_open(add_entry(menu, text, QKeySequence(shortcut),
                                [=] {
                                  if (has_result()) {
                                    act(*on_show());
                                  }
                                }),
                      menu, has_result);
  };
  add("&Measure again", "F5", [](LibraryView& view) { view.panel()->remeasure(); });
  add("&Rename", "F2", [](LibraryView& view) { view.panel()->edit_name(); });
  add("Edit &tags", "", [](LibraryView& view) { view.panel()->edit_tags(); });
  add("&Delete", "", [](LibraryView& view) { view.remove(); });
  add_entry(menu, "&Undo delete", {}, [shown] { shown()->undo_remove(); });
}

void add_theme_menu(QMenu* view, ThemeChoice& choice) {
  QMenu* menu = view->addMenu("&Theme");
  auto* group = new QActionGroup(menu);
  const auto add = [&](const QString& text, std::optional<Theme> theme) {
    QAction* action = group->addAction(add_entry(menu, text, {}, [&choice, theme] { choice.choose(theme); }));
    action->setCheckable(true);
    action->setChecked(choice.chosen() == theme);
  };
  add("Follow the &system", std::nullopt);
  add("&Light", Theme::light);
  add("&Dark", Theme::dark);
}

void show_about(QWidget* window) {
  auto* box =
      new QMessageBox(QMessageBox::NoIcon, "About Ridgeline",
                      QString("Ridgeline %1, a kernel auto-tuner.\n\n"
                              "Its source is under Apache-2.0. This window links Qt Charts, which is under "
                              "GPL-3. The kernels that you export are your own.")
                          .arg(version()),
                      QMessageBox::Close, window);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

} // namespace

void add_menus(MainWindow& window) {
  const StudyActions& actions = window.study_actions();

  QMenu* file = window.menuBar()->addMenu("&File");
  add_entry(file, "&New study", QKeySequence::New, [&window] { window.show_view("new"); });
  add_entry(file, "&Open…", QKeySequence::Open, [&window] { window.ask_to_open(); });
  add_recent_menu(file, window);
  file->addSeparator();
  add_entry(file, "Compare the &trace with…", {}, [&window] { window.show_timeline().ask_to_compare(); });
  add_entry(file, "Export the trace as &JSON…", {}, [&window] { window.show_timeline().ask_to_export(); });
  file->addSeparator();
  file->addAction(actions.export_best);
  add_chart_entries(file, window);
  file->addSeparator();
  add_entry(file, "&Quit", QKeySequence("Ctrl+Q"), [&window] { window.close(); });

  QMenu* study = window.menuBar()->addMenu("&Study");
  study->addActions(
      {actions.pause, actions.stop, actions.add_budget, actions.replay, actions.tune_here, actions.go_home});
  study->addSeparator();
  study->addMenu(actions.pin);
  study->addActions({actions.narrow, actions.widen, actions.undo_narrowing});
  study->addSeparator();
  study->addActions({actions.pick_best, actions.edit_trial, actions.copy_config, actions.export_trial,
                     actions.profile_trial, actions.read_counters});

  add_library_menu(window.menuBar()->addMenu("&Library"), window);

  QMenu* view = window.menuBar()->addMenu("&View");
  int digit = 0;
  for (const ViewEntry& entry : views()) {
    add_entry(view, entry.title, ++digit <= 10 ? QString("Ctrl+%1").arg(digit % 10) : QString(),
              [&window, &entry] { window.show_view(entry.name); });
  }
  view->addSeparator();
  add_entry(view, "&Filter trials", QKeySequence::Find, [&window] { window.focus_filter(); });
  Selection& selection = window.workspace().selection();
  QMenu* fastest = view->addMenu("&Keep the fastest");
  for (const int percent : fastest_percents) {
    add_entry(fastest, QString("%1%").arg(percent), {},
              [&selection, percent] { selection.keep_fastest(percent); });
  }
  add_entry(view, "&Clear the filter", QKeySequence("Ctrl+Shift+F"),
            [&selection] { selection.set_filter({}); });
  add_entry(view, "&Search the library", QKeySequence("Ctrl+L"), [&window] { window.focus_search(); });
  view->addSeparator();
  set_up_overlay_menu(view->addMenu("&Overlay in Live"), window.workspace());
  add_theme_menu(view, window.theme());

  add_entry(window.menuBar()->addMenu("&Help"), "&About Ridgeline", {}, [&window] { show_about(&window); });
}

} // namespace ridgeline::widgets
