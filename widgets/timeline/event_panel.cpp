#include "widgets/timeline/event_panel.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/task/task.h"
#include "widgets/state/data_folder.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"
#include "widgets/timeline/painting/strip.h"

#include <QHeaderView>

namespace ridgeline::widgets {

EventPanel::EventPanel(Workspace& workspace)
    : workspace_(workspace), title_(make_elided(Text::subheading)),
      tune_(make_button("Tune this", Button::primary)), model_(new ReportModel(this)),
      table_(make_table("Event", 8)),
      hint_(
          make_paragraph("Click an event for its details, or drag across the rows to sum up a range.\n\n"
                         "Ctrl+wheel, W and S zoom. Shift+drag, A and D pan. F zooms to the selection, and 0 "
                         "shows everything.",
                         Text::caption)) {
  setProperty("role", "panel");
  setMinimumWidth(260);
  title_->setAccessibleName("Selected event");
  title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  title_->setMinimumHeight(30);
  table_->setModel(model_);
  table_->setSelectionBehavior(QAbstractItemView::SelectItems);
  table_->horizontalHeader()->hide();
  table_->horizontalHeader()->setDefaultSectionSize(120);
  table_->horizontalHeader()->setStretchLastSection(true);
  table_->verticalHeader()->setDefaultSectionSize(22);
  table_->setFont(font_for(Text::caption));
  hint_->setContentsMargins(8, 0, 8, 0);
  hint_->setAlignment(Qt::AlignTop);

  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->setContentsMargins(8, 0, 0, 0);
  top->addWidget(title_, 1);
  top->addWidget(tune_);
  QVBoxLayout* column = make_column(this, 8, 4);
  column->addLayout(top);
  column->addWidget(table_, 1);
  column->addWidget(hint_, 1);
  connect(tune_, &QPushButton::clicked, this, &EventPanel::tune);
}

void EventPanel::show_selected(const Scene& scene) {
  const bool has_one = !scene.selected.empty();
  table_->setVisible(has_one);
  hint_->setHidden(has_one);
  title_->setText(has_one ? shown_name(scene.trace, event_at(scene.trace, scene.selected.front()))
                          : "Nothing selected");
  model_->set_report(has_one ? facts_of(scene.trace, scene.selected.front(), scene.selected_links)
                             : trace::Report());
  tunable_ = has_one ? tunable_of(scene.trace, scene.selected.front(), scene.selected_links) : Tunable();
  const auto* task = std::get_if<study::TracedTask>(&tunable_);
  tune_->setHidden(std::holds_alternative<std::monostate>(tunable_));
  tune_->setToolTip(plain_tip(task != nullptr
                                  ? qs("Set up a study of " + task->text)
                                  : "Start a kernel's description with this name, grid and block"));
}

void EventPanel::tune() {
  try {
    if (const auto* traced = std::get_if<study::TracedTask>(&tunable_)) {
      const Task task = parse_task_text(traced->text);
      Q_EMIT workspace_.view_wanted("new");
      Q_EMIT workspace_.draft_wanted(task);
      Q_EMIT workspace_.remark(traced->caveat.empty() ? QString() : sentence(traced->caveat));
    } else if (const auto* launch = std::get_if<Launch>(&tunable_)) {
      // One that is there may hold the user's work.
      const std::filesystem::path path = data_folder("kernels") / (launch->kernel + ".cu");
      if (std::error_code ignored; !exists(path, ignored)) {
        write_file(path, study::kernel_outline(*launch));
      }
      Q_EMIT workspace_.kernel_wanted(qs(path.string()));
    }
  } catch (const InputError& error) {
    Q_EMIT workspace_.problem(error.what());
  }
}

} // namespace ridgeline::widgets
