#include "widgets/study/budget_dialog.h"

#include "core/base/error.h"
#include "core/network/tune/tuning.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/number_edit.h"

namespace ridgeline::widgets {

BudgetDialog::BudgetDialog(Workspace& workspace, QWidget* parent) : QDialog(parent) {
  setWindowTitle("Add budget");
  setAttribute(Qt::WA_DeleteOnClose);
  const store::Study& study = workspace.selection().study();
  const bool at_once = takes_budget_at_once(study);
  const bool by_time = at_once ? study.budget.time_s.has_value() : !study.recorded;
  const char* blank = at_once ? "none" : "no limit";
  const double usual_s = study.is_network() ? network::default_time_s : study::default_time_s;
  QLineEdit* seconds = make_edit("More seconds", by_time ? QString::number(usual_s) : "", blank);
  QLineEdit* trials =
      make_edit("More trials", by_time ? "" : QString::number(study::default_replay_trials), blank);
  auto* notice = new Notice(false);
  QPushButton* cancel = make_button("Cancel");
  QPushButton* add = make_button("Add", Button::primary);
  add->setDefault(true);

  QHBoxLayout* fields = make_row(nullptr, 0, 12);
  // A running study can raise only the limits that it has.
  for (const auto& [edit, limited] :
       {std::pair(seconds, study.budget.time_s.has_value()), {trials, study.budget.trials.has_value()}}) {
    QWidget* field = make_field(edit->accessibleName(), edit);
    fields->addWidget(field);
    if (at_once && !limited) {
      field->hide();
    }
  }
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addStretch();
  buttons->addWidget(cancel);
  buttons->addWidget(add);
  QLabel* help = make_paragraph(
      at_once ? "The study runs on, with this much more to spend."
      : is_active(study)
          ? "When its present budget ends, the study goes on until it has spent either of these."
          : "The study goes on until it has spent either of these. It measures nothing twice.");
  help->setFixedWidth(340);
  QVBoxLayout* column = make_column(this, 24, 16);
  column->setSizeConstraint(QLayout::SetFixedSize);
  column->addWidget(make_label("Add budget", Text::title));
  column->addWidget(help);
  column->addLayout(fields);
  column->addWidget(notice);
  column->addLayout(buttons);
  (by_time ? seconds : trials)->selectAll();
  (by_time ? seconds : trials)->setFocus();

  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(&workspace.selection(), &Selection::replaced, this, &QDialog::reject);
  connect(add, &QPushButton::clicked, this, [this, &workspace, seconds, trials, notice] {
    try {
      const store::Budget more{.trials = read_whole(trials, 1, 1'000'000'000),
                               .time_s = read_positive(seconds)};
      if (!more.trials && !more.time_s) {
        throw InputError("give a number of seconds, of trials, or both");
      }
      workspace.control().add_budget(more);
      accept();
    } catch (const InputError& error) {
      notice->set_text(sentence(error.what()));
    }
  });
}

} // namespace ridgeline::widgets
