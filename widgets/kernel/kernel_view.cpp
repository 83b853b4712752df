#include "widgets/kernel/kernel_view.h"

#include "core/explain/roofline.h"
#include "core/explain/words.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/kernel/code_panel.h"
#include "widgets/kernel/loop_chart.h"
#include "widgets/kernel/needs_chart.h"
#include "widgets/kernel/roofline_chart.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/inline_choice.h"

#include <QSplitter>

#include <algorithm>

namespace ridgeline::widgets {

KernelView::KernelView(Workspace& workspace)
    : workspace_(workspace), state_(workspace), verdict_(make_paragraph({}, Text::body, Tone::plain)),
      faster_(make_button("Show that trial")), try_(make_button("Try it")),
      code_(new CodePanel(workspace.selection(), state_)),
      roofline_(new RooflineChart(workspace.selection(), state_)),
      level_(new InlineChoice("Level of memory")), measure_(make_button("Remeasure", Button::quiet)),
      needs_(new NeedsChart), charts_(new QWidget) {
  verdict_->setAccessibleName("What limits it");
  // Two lines, so that the panels stay put from one trial to the next.
  verdict_->setMinimumHeight(2 * verdict_->fontMetrics().lineSpacing());
  QFrame* top = make_frame();
  QHBoxLayout* words = make_row(top, 8, 16);
  words->setContentsMargins(16, 8, 8, 8);
  words->addWidget(verdict_, 1);
  words->addWidget(faster_);
  words->addWidget(try_);

  QVBoxLayout* right = make_column(charts_, 0, 8);
  right->addWidget(make_chart_panel(roofline_, workspace,
                                    {make_label("Roofline at", Text::subheading), level_}, {measure_}),
                   1);
  right->addWidget(make_chart_panel(needs_, workspace,
                                    {make_label("Bytes, share of the time", Text::subheading),
                                     make_label(" estimated", Text::caption, Tone::muted)}));
  auto* across = new QSplitter;
  across->setHandleWidth(8);
  across->setChildrenCollapsible(false);
  across->addWidget(code_);
  across->addWidget(charts_);
  across->setCollapsible(1, true);
  across->setSizes({5800, 4200});
  QVBoxLayout* column = make_column(this, 0, 8);
  column->addWidget(top);
  column->addWidget(across, 1);

  connect(&state_, &KernelState::changed, this, &KernelView::refresh);
  connect(&workspace.selection(), &Selection::filter_changed, this, &KernelView::refresh_roofline);
  connect(&workspace.selection(), &Selection::replaced, this, [this] { chosen_level_.clear(); });
  connect(level_, &QComboBox::currentTextChanged, this, [this](const QString& level) {
    chosen_level_ = level;
    refresh_roofline();
  });
  connect(measure_, &QPushButton::clicked, &state_, &KernelState::measure_again);
  connect(faster_, &QPushButton::clicked, this,
          [this] { workspace_.selection().pick(state_.explanation()->advice.faster.value().number); });
  connect(try_, &QPushButton::clicked, this, [this] {
    const Config config = state_.explanation()->advice.config.value();
    const std::deque<Trial>& trials = workspace_.selection().trials();
    const auto known = std::ranges::find(trials, config, &Trial::config);
    known != trials.end() ? workspace_.selection().pick(known->number) : workspace_.control().measure(config);
  });
}

Chart* KernelView::chart() {
  if (LoopChart* loop = code_->loop_chart(); loop != nullptr && loop->hasFocus()) {
    return loop;
  }
  return needs_->hasFocus() ? static_cast<Chart*>(needs_) : roofline_;
}

void KernelView::showEvent(QShowEvent*) {
  state_.set_active(true);
}

void KernelView::hideEvent(QHideEvent*) {
  state_.set_active(false);
}

void KernelView::refresh() {
  refresh_verdict();
  // With no ok trial, the room goes to the compiler's messages.
  charts_->setHidden(!workspace_.selection().study().best);
  code_->refresh();
  refresh_roofline();
  const analysis::Explanation* explanation = state_.explanation();
  if (explanation == nullptr) {
    needs_->show_needs({}, 0, "");
    return;
  }
  needs_->show_needs(analysis::needs_of(workspace_.selection().study(), *explanation, state_.ceilings()),
                     explanation->trial.time_s,
                     explanation->trial.status == Status::ok ? "This kernel's FLOPs and bytes are not known."
                                                             : "A failed trial has no time.");
}

void KernelView::refresh_verdict() {
  const analysis::Explanation* explanation = state_.explanation();
  const Trial* picked = workspace_.selection().picked();
  // With no ceilings yet, the sentence could name the wrong limit.
  const bool ready = explanation != nullptr && picked != nullptr &&
                     explanation->trial.number == picked->number && !state_.measuring();
  verdict_->setText(ready                       ? qs(explanation->sentence)
                    : !state_.trouble().empty() ? "This study's kernel cannot be read."
                    : picked == nullptr         ? "What limits a kernel shows here once there is a trial."
                    : state_.measuring()        ? "Measuring the device's caches and memory…"
                                                : "Reading the kernel…");
  set_tone(verdict_, ready ? Tone::plain : Tone::muted);
  faster_->setVisible(ready && explanation->advice.faster);
  if (ready && explanation->advice.faster) {
    faster_->setText(QString("Show trial %1").arg(explanation->advice.faster->number));
  }
  const bool advises = ready && explanation->advice.config;
  try_->setVisible(advises);
  if (advises) {
    try_->setToolTip(plain_tip(
        qs("Measure " + to_string(workspace_.selection().study().knobs, *explanation->advice.config))));
  }
}

void KernelView::refresh_roofline() {
  const store::Study& study = workspace_.selection().study();
  const QStringList names =
      study.target.gpu ? QStringList{"cache", "memory"} : QStringList{"L1", "L2", "L3", "memory"};
  // It follows the best trial and not the picked one, so that the points do not move under a click.
  const analysis::Level* tightest =
      study.best && study.best->trial <= std::ssize(state_.traffic())
          ? analysis::tightest_level(state_.traffic()[study.best->trial - 1], state_.ceilings())
          : nullptr;
  const QString level = !chosen_level_.isEmpty() ? chosen_level_
                        : tightest != nullptr    ? qs(tightest->name)
                                                 : names.back();
  const QSignalBlocker quiet(level_);
  if (level_->count() != names.size()) {
    level_->clear();
    level_->addItems(names);
  }
  level_->setCurrentText(level);
  level_->updateGeometry();
  roofline_->show_level(level.toStdString());

  const analysis::Ceilings& ceilings = state_.ceilings();
  measure_->setEnabled(study.best && state_.static_analysis() != nullptr && !state_.measuring());
  measure_->setText(ceilings.missing.empty() ? "Remeasure" : "No cache roofs");
  measure_->setToolTip(plain_tip(
      !ceilings.missing.empty() ? sentence(ceilings.missing) + "\nClick to try again."
      : ceilings.levels.empty() ? ""
                                : qs("The caches and memory were " + analysis::describe_age(ceilings))));
}

} // namespace ridgeline::widgets
