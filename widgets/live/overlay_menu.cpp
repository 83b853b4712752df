#include "widgets/live/overlay_menu.h"

#include "widgets/live/curve.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QMenu>

namespace ridgeline::widgets {
namespace {

constexpr std::size_t max_offered = 24;

// Those overlaid first, then those of the same task, and the newest first among each.
std::vector<const store::Study*> offered_studies(Workspace& workspace) {
  const store::Study& shown = workspace.selection().study();
  std::vector<const store::Study*> studies;
  for (const store::Study& study : workspace.studies()) {
    if (is_stored(study) && can_overlay(shown, study)) {
      studies.push_back(&study);
    }
  }
  std::ranges::sort(studies, std::greater(), [&](const store::Study* study) {
    return std::tuple(std::ranges::count(workspace.overlaid(), study->id), study->task == shown.task,
                      study->id);
  });
  studies.resize(std::min(studies.size(), std::max(max_offered, workspace.overlaid().size())));
  return studies;
}

void fill_overlay_menu(QMenu* menu, Workspace& workspace) {
  menu->clear();
  std::vector<store::StudyId> alike;
  for (const store::Study* study : offered_studies(workspace)) {
    QAction* action = menu->addAction(menu_text(qs(short_name(*study) + " · " + study->title)));
    action->setCheckable(true);
    action->setChecked(std::ranges::count(workspace.overlaid(), study->id) > 0);
    QObject::connect(action, &QAction::toggled, menu, [&workspace, id = study->id](bool on) {
      std::vector<store::StudyId> ids = workspace.overlaid();
      on ? ids.push_back(id) : static_cast<void>(std::erase(ids, id));
      workspace.set_overlaid(ids);
    });
    if (study->task == workspace.selection().study().task) {
      alike.push_back(study->id);
    }
  }
  if (menu->isEmpty()) {
    menu->addAction("No other study to draw")->setEnabled(false);
    return;
  }
  menu->addSeparator();
  menu->addAction("All of this task", menu, [&workspace, alike] { workspace.set_overlaid(alike); })
      ->setEnabled(!alike.empty());
  menu->addAction("None", menu, [&workspace] { workspace.set_overlaid({}); })
      ->setEnabled(!workspace.overlaid().empty());
}

} // namespace

void set_up_overlay_menu(QMenu* menu, Workspace& workspace) {
  QObject::connect(menu, &QMenu::aboutToShow, menu,
                   [menu, &workspace] { fill_overlay_menu(menu, workspace); });
}

} // namespace ridgeline::widgets
