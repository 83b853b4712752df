#include "widgets/study/steering.h"

#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QMenu>

namespace ridgeline::widgets {
namespace {

void list_values(QMenu* menu, Workspace& workspace, std::size_t knob) {
  const store::Study& study = workspace.selection().study();
  const Trial* picked = workspace.selection().picked();
  menu->clear();
  for (std::uint32_t position = 0; knob < study.knobs.size() && position < study.knobs[knob].values.size();
       ++position) {
    QAction* action =
        menu->addAction(menu_text(qs(to_string(study.knobs[knob].values[position]))) +
                        (picked != nullptr && picked->config[knob] == position ? "\tselected trial" : ""));
    action->setCheckable(true);
    action->setChecked(study.narrowing.contains(knob) && study.narrowing.at(knob) == std::vector{position});
    QObject::connect(action, &QAction::triggered, menu, [&workspace, knob, position](bool pins) {
      Narrowing narrowing = workspace.selection().study().narrowing;
      narrowing.erase(knob);
      if (pins) {
        narrowing[knob] = {position};
      }
      workspace.control().narrow(narrowing);
    });
  }
}

} // namespace

Narrowing narrowed_to(const Filter& filter, const store::Study& study) {
  Narrowing narrowing = study.narrowing;
  for (std::size_t knob = 0; knob < study.knobs.size(); ++knob) {
    if (filter.limits(knob)) {
      narrowing[knob].clear();
      for (std::uint32_t position = 0; position < study.knobs[knob].values.size(); ++position) {
        if (!filter.hides(knob, position)) {
          narrowing[knob].push_back(position);
        }
      }
    }
  }
  return narrowing;
}

void set_up_pin_menu(QMenu* menu, Workspace& workspace) {
  QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &workspace] {
    qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    const std::vector<Knob>& knobs = workspace.selection().study().knobs;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
      if (knobs[knob].values.size() > 1) {
        QMenu* values = menu->addMenu(menu_text(qs(knobs[knob].name)));
        QObject::connect(values, &QMenu::aboutToShow, values,
                         [values, &workspace, knob] { list_values(values, workspace, knob); });
      }
    }
  });
}

} // namespace ridgeline::widgets
