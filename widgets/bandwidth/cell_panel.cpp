#include "widgets/bandwidth/cell_panel.h"

#include "core/base/units.h"
#include "core/task/user_kernel/kernel.h"
#include "widgets/source/source_box.h"
#include "widgets/theme/controls.h"

namespace ridgeline::widgets {

CellPanel::CellPanel(const std::function<void()>& enlarge)
    : title_(make_elided(Text::heading)), badge_(make_badge()), figure_(make_label({}, Text::figure)),
      caption_(make_paragraph({}, Text::caption)), source_(new SourceBox("The cell's kernel")),
      enlarge_(make_button("Show the kernel larger", Button::quiet)) {
  connect(enlarge_, &QPushButton::clicked, this, enlarge);
  setProperty("role", "panel");
  setMinimumWidth(260);
  title_->setAccessibleName("Selected cell");
  caption_->setAccessibleName("About the cell");
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(title_, 1);
  top->addWidget(badge_);
  QVBoxLayout* column = make_column(this, 16, 4);
  column->setContentsMargins(16, 12, 16, 8);
  column->addLayout(top);
  column->addWidget(figure_);
  column->addWidget(caption_);
  column->addSpacing(4);
  column->addWidget(source_, 1);
  column->addWidget(enlarge_);
  column->addStretch();
}

void CellPanel::show_cell(const Sheet& sheet, const Trial* trial) {
  const Sweep& sweep = sheet.cells.sweep();
  source_->setHidden(trial == nullptr);
  enlarge_->setHidden(trial == nullptr);
  if (trial == nullptr) {
    title_->setText("Selected cell");
    badge_->hide();
    figure_->hide();
    caption_->setText("The best cell so far shows here, with its kernel. Click another to see that one.");
    return;
  }
  const study::Cell& cell = *sheet.cells.find(point_of(sweep, trial->config));
  const bool best = &cell == sheet.cells.best();
  title_->setText(qs(study::describe(sweep, cell.point)));
  show_text(badge_, best ? "best" : to_string(trial->status));
  set_tone(badge_, best ? Tone::good : cell.ok() ? Tone::muted : Tone::bad);
  show_text(figure_, cell.ok() ? qs(format_number(cell.gib_s()) + " GiB/s") : QString());
  const bool has_blocks = sweep.is_grid() && sweep.language != Language::c;
  caption_->setText(!cell.ok() ? sentence(trial->log).left(400)
                               : sheet.share_text(cell) +
                                     qs("\n" + format_bytes(static_cast<double>(cell.bytes)) + " in " +
                                        format_time(cell.time_s) +
                                        (has_blocks ? " · " + format_count(cell.blocks) + " blocks" : "")));
  if (task_.text != sheet.study.task) {
    task_ = sweep_task(sweep);
  }
  const SourceKernel& kernel = *task_.kernel();
  std::string source;
  for (const auto& [name, value] : macros_of(kernel, trial->config)) {
    source += "#define " + name + " " + value + "\n";
  }
  // What comes before the function is the same few helpers for every pattern.
  source_->show_source(source + kernel.source, {},
                       kernel.call.line + static_cast<int>(std::ranges::count(source, '\n')));
}

} // namespace ridgeline::widgets
