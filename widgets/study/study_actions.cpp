#include "widgets/study/study_actions.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"
#include "widgets/export/export_dialog.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/study/budget_dialog.h"
#include "widgets/study/steering.h"
#include "widgets/theme/controls.h"
#include "widgets/trials/config_dialog.h"

#include <fmt/core.h>

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace ridgeline::widgets {
namespace {

QAction* make_action(QObject* owner, const QString& text, const char* shortcut) {
  auto* action = new QAction(text, owner);
  action->setShortcut(QKeySequence(shortcut));
  return action;
}

} // namespace

StudyActions::StudyActions(Workspace& workspace, QWidget* window)
    : QObject(window), pause(make_action(this, "&Pause", "Ctrl+P")),
      stop(make_action(this, "&Stop", "Ctrl+.")),
      add_budget(make_action(this, "&Add budget…", "Ctrl+Shift+A")),
      export_best(make_action(this, "&Export…", "Ctrl+E")),
      pick_best(make_action(this, "Select the &best trial", "Ctrl+B")),
      edit_trial(make_action(this, "Edit and &measure…", "Ctrl+M")),
      copy_config(make_action(this, "&Copy config", "Ctrl+Shift+C")),
      export_trial(make_action(this, "Export &trial…", "Ctrl+Shift+E")),
      profile_trial(make_action(this, "Pro&file", "Ctrl+Shift+P")),
      read_counters(make_action(this, "Read the &hardware counters", "")),
      replay(make_action(this, "Rep&lay…", "Ctrl+R")),
      tune_here(make_action(this, "Tune this h&ere", "Ctrl+T")),
      go_home(make_action(this, "Back to the netw&ork", "Alt+Left")),
      narrow(make_action(this, "&Narrow the search to the filter", "Ctrl+K")),
      widen(make_action(this, "Search the &whole space", "Ctrl+Shift+K")),
      undo_narrowing(make_action(this, "&Undo narrowing", "Ctrl+Z")), pin(new QMenu("Pin a &knob", window)),
      workspace_(workspace), window_(window) {
  Selection& selection = workspace.selection();
  connect(pause, &QAction::triggered, this,
          [this] { can_pause() ? workspace_.control().pause() : workspace_.control().resume(); });
  connect(stop, &QAction::triggered, &workspace, [&workspace] { workspace.control().stop(); });
  connect(add_budget, &QAction::triggered, this, [this] { (new BudgetDialog(workspace_, window_))->open(); });
  connect(export_best, &QAction::triggered, this, [this] { open_export(std::nullopt); });
  connect(pick_best, &QAction::triggered, this, [&selection] { selection.pick(0); });
  connect(edit_trial, &QAction::triggered, this,
          [this, &selection] { (new ConfigDialog(workspace_, *selection.picked(), window_))->open(); });
  connect(copy_config, &QAction::triggered, this, [this, &selection] {
    QGuiApplication::clipboard()->setText(qs(to_string(selection.study().knobs, selection.picked()->config)));
    Q_EMIT workspace_.remark("Copied the config, as --config takes it");
  });
  connect(export_trial, &QAction::triggered, this,
          [this, &selection] { open_export(selection.picked()->number); });
  connect(profile_trial, &QAction::triggered, this, [this] { rerun_trial(false); });
  connect(read_counters, &QAction::triggered, this, [this] { rerun_trial(true); });

  connect(replay, &QAction::triggered, this, [this, &selection] {
    const QString path = qs(join(shell_split(selection.study().task), " "));
    Q_EMIT workspace_.view_wanted("new");
    Q_EMIT workspace_.replay_wanted(path);
  });
  connect(tune_here, &QAction::triggered, this,
          [this, &selection] { workspace_.draft(selection.study().workload); });
  connect(go_home, &QAction::triggered, this, [this] {
    if (const store::Study* home = workspace_.home_study()) {
      Q_EMIT workspace_.view_wanted(whole_view_of(*home));
    }
  });
  connect(narrow, &QAction::triggered, this, [this, &selection] {
    workspace_.control().narrow(narrowed_to(selection.filter(), selection.study()));
  });
  connect(widen, &QAction::triggered, this, [this] { workspace_.control().narrow({}); });
  connect(undo_narrowing, &QAction::triggered, &workspace,
          [&workspace] { workspace.control().undo_narrowing(); });
  set_up_pin_menu(pin, workspace);

  connect(&selection, &Selection::filter_changed, this, &StudyActions::refresh);
  connect(&workspace, &Workspace::study_changed, this, &StudyActions::refresh);
  connect(&selection, &Selection::pick_changed, this, &StudyActions::refresh);
  refresh();
}

void StudyActions::set_on_show(bool on_show) {
  on_show_ = on_show;
  refresh();
}

bool StudyActions::can_pause() const {
  return is_active(workspace_.selection().study()) && workspace_.control().request() != store::Request::pause;
}

void StudyActions::refresh() {
  const store::Study& study = workspace_.selection().study();
  // A network's or a range's own trials are times of the whole, with no config to steer or to run.
  const Trial* trial = on_show_ && !study.has_parts() ? workspace_.selection().picked() : nullptr;
  const bool stored = on_show_ && is_stored(study);
  const bool active = is_active(study);
  const bool stopping = active && workspace_.control().request() == store::Request::stop;
  const bool queued = workspace_.control().sequels() > 0;
  const bool unstarted = study.id < 0;

  pause->setText(can_pause() ? "&Pause" : "&Resume");
  pause->setVisible(is_stored(study) && (active || (study.state != store::State::done && !queued)));
  pause->setEnabled(stored && !stopping);
  stop->setText(unstarted ? "&Remove" : "&Stop");
  stop->setVisible(active || queued || unstarted);
  stop->setEnabled(on_show_ && !stopping);
  const bool searches = stored && !is_import(study) && !study.has_parts();
  add_budget->setVisible(!is_import(study));
  add_budget->setEnabled(stored && !is_import(study));
  const store::Study* home = workspace_.home_study();
  go_home->setText(home != nullptr && home->is_range() ? "Back t&o the range" : "Back to the netw&ork");
  go_home->setVisible(home != nullptr);
  go_home->setEnabled(stored);
  replay->setVisible(is_stored(study) && study.recorded && !study.fingerprint.empty() &&
                     study.kind() != store::Kind::log && !active);
  tune_here->setVisible(!study.workload.empty());
  tune_here->setEnabled(stored);
  replay->setEnabled(stored);
  narrow->setEnabled(searches && narrowed_to(workspace_.selection().filter(), study) != study.narrowing);
  widen->setEnabled(searches && !study.narrowing.empty());
  undo_narrowing->setEnabled(searches && workspace_.control().can_undo_narrowing());
  pin->menuAction()->setEnabled(searches);
  export_best->setEnabled(stored && study.trials > 0);
  pick_best->setEnabled(stored && study.best && !study.has_parts());
  edit_trial->setText(is_import(study) ? "Edit and look &up…" : "Edit and &measure…");
  edit_trial->setEnabled(trial != nullptr && study.kind() != store::Kind::log);
  copy_config->setEnabled(trial != nullptr);
  export_trial->setEnabled(trial != nullptr && trial->status == Status::ok && !study.recorded);
  profile_trial->setEnabled(export_trial->isEnabled());
  read_counters->setEnabled(profile_trial->isEnabled() && !study.device.starts_with("opencl"));
}

void StudyActions::rerun_trial(bool counts) {
  const Selection& selection = workspace_.selection();
  try {
    const std::string command =
        fmt::format("{} rerun {} --trial {}{} --db {}", shell_quote(sibling_program("ridgeline").string()),
                    selection.study().id, selection.picked()->number, counts ? " --counters" : "",
                    shell_quote(workspace_.library_path().string()));
    Q_EMIT workspace_.view_wanted("profile");
    Q_EMIT workspace_.profile_wanted(qs(command), !counts);
  } catch (const WorkError& error) {
    Q_EMIT workspace_.problem(qs(error.what()));
  }
}

void StudyActions::open_export(std::optional<std::int64_t> trial) {
  // It outlives being closed, so that closing it never waits for an export.
  if (export_dialog_ == nullptr) {
    export_dialog_ = new ExportDialog(workspace_, window_);
  }
  export_dialog_->open_for(trial);
}

} // namespace ridgeline::widgets
