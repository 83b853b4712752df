#include "widgets/study/budget_dialog.h"

#include "core/base/error.h"
#include "core/study/study.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/number_edit.h"

namespace ridgeline::widgets {

BudgetDialog::BudgetDialog(Workspace& workspace, QWidget* parent) : QDialog(parent) {
  setWindowTitle("Add budget");
  setAttribute(Qt::WA_DeleteOnClose);
  QLineEdit* seconds = make_edit("More seconds", QString::number(study::default_time_s), "no limit");
  QLineEdit* trials = make_edit("More trials", {}, "no limit");
  auto* notice = new Notice(false);
  QPushButton* cancel = make_button("Cancel");
  QPushButton* add = make_button("Add", Button::primary);
  add->setDefault(true);

  QHBoxLayout* fields = make_row(nullptr, 0, 12);
  fields->addWidget(make_field("More seconds", seconds));
  fields->addWidget(make_field("More trials", trials));
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addStretch();
  buttons->addWidget(cancel);
  buttons->addWidget(add);
  QLabel* help = make_paragraph(
      is_active(workspace.selection().study())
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
  seconds->selectAll();

  connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
  connect(&workspace.selection(), &Selection::replaced, this, &QDialog::reject);
  connect(add, &QPushButton::clicked, this, [this, &workspace, seconds, trials, notice] {
    try {
      const store::Budget more{.trials = read_whole(trials, 1, 1'000'000'000),
                               .time_s = read_positive(seconds)};
      if (!more.trials && !more.time_s) {
        throw InputError("give a number of seconds, of trials, or both");
      }
      workspace.add_budget(more);
      accept();
    } catch (const InputError& error) {
      notice->set_text(sentence(error.what()));
    }
  });
}

} // namespace ridgeline::widgets
