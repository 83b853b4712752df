#include "widgets/study/narrowing_bar.h"

#include "core/base/text.h"
#include "widgets/state/workspace.h"
#include "widgets/study/study_actions.h"
#include "widgets/theme/controls.h"

#include <QAction>
#include <QMenu>

namespace ridgeline::widgets {
namespace {

// "mr=6,8", or "kc=64..256" for a longer run of numbers.
std::string chip_text(const Knob& knob, const std::vector<std::uint32_t>& positions) {
  std::vector<std::string> values;
  for (const std::uint32_t position : positions) {
    values.push_back(to_string(knob.values[position]));
  }
  const bool is_run = positions.size() > 2 && positions.back() - positions.front() + 1 == positions.size() &&
                      !std::holds_alternative<std::string>(knob.values[positions.back()]);
  return knob.name + "=" + (is_run ? values.front() + ".." + values.back() : join(values, ","));
}

} // namespace

NarrowingBar::NarrowingBar(Workspace& workspace, const StudyActions& actions)
    : workspace_(workspace), caption_(make_label("Searching only", Text::caption, Tone::muted)),
      chips_(make_row(nullptr, 0, 4)) {
  // However many chips there are, they must not widen the window.
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  setMinimumHeight(26);
  QHBoxLayout* row = make_row(this, 0, 8);
  row->addStretch();
  row->addWidget(caption_);
  row->addLayout(chips_);
  for (QAction* action : {actions.undo_narrowing, actions.narrow}) {
    QPushButton* button = make_button(action, Button::quiet);
    row->addWidget(button);
    // The menu keeps the entry in view, but here it shows only while it can be used.
    const auto follow = [button, action] { button->setVisible(action->isEnabled()); };
    connect(action, &QAction::changed, button, follow);
    follow();
  }
  QPushButton* pin = make_button("Pin a knob", Button::quiet);
  pin->setMenu(actions.pin);
  row->addWidget(pin);
  connect(actions.pin->menuAction(), &QAction::changed, pin,
          [pin, menu = actions.pin] { pin->setVisible(menu->menuAction()->isEnabled()); });
  pin->setVisible(actions.pin->menuAction()->isEnabled());

  connect(&workspace, &Workspace::study_changed, this, &NarrowingBar::refresh);
  refresh();
}

void NarrowingBar::refresh() {
  const store::Study& study = workspace_.selection().study();
  std::vector<std::string> terms;
  for (const auto& [knob, positions] : study.narrowing) {
    terms.push_back(chip_text(study.knobs.at(knob), positions));
  }
  caption_->setHidden(terms.empty());
  if (std::exchange(terms_, terms) == terms) {
    return;
  }
  while (const std::unique_ptr<QLayoutItem> old{chips_->takeAt(0)}) {
    delete old->widget();
  }
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const QString term = qs(terms[index]);
    QPushButton* chip =
        make_button(fontMetrics().elidedText(term, Qt::ElideMiddle, 160).replace('&', "&&") + "  ×");
    chip->setProperty("role", "chip");
    chip->setMinimumWidth(24);
    chip->setAccessibleName("Free " + term);
    chip->setToolTip(plain_tip(term + "\nClick to search all its values again"));
    connect(chip, &QPushButton::clicked, this, [this, index] {
      Narrowing rest = workspace_.selection().study().narrowing;
      rest.erase(std::next(rest.begin(), static_cast<std::ptrdiff_t>(index)));
      workspace_.control().narrow(rest);
    });
    chips_->addWidget(chip);
  }
}

} // namespace ridgeline::widgets
