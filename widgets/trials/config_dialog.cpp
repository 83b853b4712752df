#include "widgets/trials/config_dialog.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/tuner/study/study.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QGridLayout>
#include <QScrollArea>

namespace ridgeline::widgets {
namespace {

QString when_measured(Workspace& workspace) {
  const store::Study& study = workspace.selection().study();
  if (is_active(study)) {
    return study.state == store::State::paused ? "It will be measured first when the study resumes."
                                               : "It will be measured next.";
  }
  return workspace.control().busy() ? "It will be measured when the running study ends."
                                    : "This config has not been measured.";
}

} // namespace

ConfigDialog::ConfigDialog(Workspace& workspace, const Trial& trial, QWidget* parent)
    : QDialog(parent), workspace_(workspace), config_(trial.config), notice_(new Notice(false)),
      note_(make_paragraph()), measure_(make_button("Measure", Button::primary)) {
  setWindowTitle("Edit and measure");
  setAttribute(Qt::WA_DeleteOnClose);
  constexpr int across = 4;
  auto* fields = new QWidget;
  auto* grid = new QGridLayout(fields);
  grid->setContentsMargins({});
  grid->setSpacing(12);
  grid->setAlignment(Qt::AlignTop);
  for (const Knob& knob : workspace.selection().study().knobs) {
    const std::size_t position = combos_.size();
    QComboBox* combo = combos_.emplace_back(make_combo(qs(knob.name)));
    for (const Value& value : knob.values) {
      combo->addItem(qs(to_string(value)));
    }
    connect(combo, &QComboBox::activated, this, [this, position](int value) { change(position, value); });
    const auto cell = static_cast<int>(position);
    grid->addWidget(make_field(qs(knob.name), combo, qs(knob.help)), cell / across, cell % across);
    grid->setColumnStretch(cell % across, 1);
  }

  note_->setAccessibleName("Config note");
  note_->setMinimumHeight(36);
  QPushButton* cancel = make_button("Cancel");
  measure_->setDefault(true);
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(note_, 1);
  buttons->addWidget(cancel);
  buttons->addWidget(measure_);
  QVBoxLayout* column = make_column(this, 24, 16);
  column->addWidget(make_label(qs("Edit trial " + format_count(trial.number)), Text::title));
  column->addWidget(make_scroller(fields), 1);
  column->addWidget(notice_);
  column->addLayout(buttons);
  resize(640, std::min(fields->sizeHint().height() + 164, 640));

  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(measure_, &QPushButton::clicked, this, &ConfigDialog::finish);
  connect(&workspace.selection(), &Selection::replaced, this, &QDialog::reject);
  show_config({});
  load_space();
}

void ConfigDialog::load_space() {
  job_.run(
      [study = workspace_.selection().study()] {
        return std::make_shared<const Space>(study::problem_of(study).space);
      },
      [this](const std::shared_ptr<const Space>& space) {
        space_ = space;
        show_config({});
        measure_->setFocus();
      },
      [this](const std::string& message) { notice_->set_text(sentence(message)); });
}

void ConfigDialog::change(std::size_t knob, std::uint32_t position) {
  const std::vector<Knob>& knobs = space_->knobs();
  const std::string wish = knobs[knob].name + "=" + to_string(knobs[knob].values.at(position));
  try {
    const Config before = std::exchange(config_, space_->parse(wish, config_));
    std::vector<std::string> moved;
    for (std::size_t other = 0; other < knobs.size(); ++other) {
      if (other != knob && config_[other] != before[other]) {
        moved.push_back(knobs[other].name);
      }
    }
    notice_->set_text({});
    show_config(config_[knob] != position ? qs(wish + " makes the same kernel as the value shown. ")
                : moved.empty()           ? QString()
                                          : qs("Changed " + join(moved, ", ") + " to fit. "));
  } catch (const InputError& error) {
    notice_->set_text(sentence(error.what()));
    show_config({});
  }
}

const Trial* ConfigDialog::measured() const {
  const auto& trials = workspace_.selection().trials();
  const auto found = std::ranges::find(trials, config_, &Trial::config);
  return found == trials.end() ? nullptr : &*found;
}

void ConfigDialog::show_config(const QString& note) {
  for (std::size_t knob = 0; knob < combos_.size(); ++knob) {
    combos_[knob]->setCurrentIndex(static_cast<int>(config_[knob]));
    combos_[knob]->setEnabled(space_ && combos_[knob]->count() > 1);
  }
  const Trial* known = measured();
  measure_->setText(known != nullptr ? "Show trial" : "Measure");
  note_->setText(note + (known != nullptr ? qs("This is trial " + format_count(known->number) +
                                               ". Change a knob to measure a new config.")
                                          : when_measured(workspace_)));
}

void ConfigDialog::finish() {
  if (const Trial* known = measured()) {
    workspace_.selection().pick(known->number);
  } else {
    workspace_.control().measure(config_);
  }
  accept();
}

} // namespace ridgeline::widgets
