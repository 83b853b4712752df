#include "widgets/trials/trial_panel.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "widgets/chart/trial_text.h"
#include "widgets/state/selection.h"
#include "widgets/state/study_facts.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/table.h"
#include "widgets/trials/knob_model.h"
#include "widgets/trials/samples_strip.h"

#include <QHeaderView>
#include <QPlainTextEdit>

namespace ridgeline::widgets {
namespace {

std::string describe_timing(const Trial& trial, const Selection& selection) {
  const store::Study& study = selection.study();
  std::vector<std::string> parts;
  if (has_gflops(study)) {
    parts.push_back(format_number(study.gflops(trial.time_s).value_or(0)) + " GFLOPS");
  }
  if (trial.ci_s > 0) {
    parts.push_back(QString::asprintf("±%.1f%%", 100 * trial.ci_s / trial.time_s).toStdString());
  }
  if (!trial.samples_s.empty()) {
    parts.push_back(count_of(std::ssize(trial.samples_s), "sample"));
  }
  if (study.recorded) {
    parts.emplace_back("recorded");
  }
  std::string text = join(parts, " · ");
  if (trial.metrics.contains(disturbed_metric)) {
    text += "\nother work disturbed it";
  }
  if (const Trial* best = study.best ? selection.trial(study.best->trial) : nullptr; best == &trial) {
    text += study.best->time_s != trial.time_s ? "\n" + format_time(study.best->time_s) + " in the final race"
                                               : "";
  } else if (best != nullptr) {
    text += "\n" + format_number(trial.time_s / best->time_s) + "× the best trial's time";
  }
  return text;
}

} // namespace

TrialPanel::TrialPanel(const Selection& selection, const Actions& actions)
    : selection_(selection), title_(make_elided(Text::heading)), badge_(make_badge()),
      empty_(make_paragraph("The best trial so far shows here. Click a point or a row to see another.")),
      details_(new QWidget), time_(make_label({}, Text::figure)),
      caption_(make_label({}, Text::caption, Tone::muted)),
      metrics_(make_paragraph({}, Text::caption, Tone::plain)), samples_(new SamplesStrip),
      log_(make_code_box("Failure log", true)), knobs_(new KnobModel(this)), table_(make_table("Knobs", 2)) {
  setProperty("role", "panel");
  setMinimumWidth(280);
  title_->setAccessibleName("Selected trial");
  badge_->setAccessibleName("Trial status");
  metrics_->setAccessibleName("Metrics");
  table_->setModel(knobs_);
  table_->setSelectionMode(QAbstractItemView::NoSelection);
  table_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  log_->setMinimumHeight(56);
  log_->setMaximumHeight(128);

  QHBoxLayout* runs = make_row(nullptr, 0, 8);
  runs->addWidget(make_button(actions.edit), 1);
  runs->addWidget(make_button(actions.profile));
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(make_button(actions.copy), 1);
  buttons->addWidget(make_button(actions.export_trial), 1);
  QVBoxLayout* figures = make_column(nullptr, 0, 0);
  figures->addWidget(time_);
  figures->addWidget(caption_);
  QVBoxLayout* details = make_column(details_, 0, 8);
  details->addLayout(figures);
  details->addWidget(metrics_);
  details->addWidget(samples_);
  details->addWidget(log_);
  details->addWidget(table_, 1);
  details->addLayout(runs);
  details->addLayout(buttons);

  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(title_, 1);
  top->addWidget(badge_);
  QVBoxLayout* column = make_column(this, 16, 8);
  column->setContentsMargins(16, 12, 16, 16);
  column->addLayout(top);
  column->addWidget(empty_, 1, Qt::AlignTop);
  column->addWidget(details_, 1);

  connect(&selection, &Selection::pick_changed, this, &TrialPanel::refresh);
  connect(&selection, &Selection::extended, this, &TrialPanel::refresh);
  refresh();
}

void TrialPanel::refresh() {
  const Trial* trial = selection_.picked();
  empty_->setHidden(trial != nullptr);
  details_->setHidden(trial == nullptr);
  if (trial == nullptr) {
    title_->setText("Selected trial");
    badge_->hide();
    return;
  }
  const store::Study& study = selection_.study();
  const bool ok = trial->status == Status::ok;
  const bool best = study.best && study.best->trial == trial->number;
  title_->setText(qs("Trial " + format_count(trial->number)));
  show_text(badge_, best ? "best" : to_string(trial->status));
  set_tone(badge_, best ? Tone::good : ok ? Tone::muted : Tone::bad);
  show_text(time_, ok ? qs(format_time(trial->time_s)) : QString());
  show_text(caption_, ok ? qs(describe_timing(*trial, selection_)) : QString());
  show_text(metrics_, study.recorded ? QString() : qs(describe_metrics(*trial)));
  samples_->set_samples(trial->samples_s);
  log_->setHidden(trial->log.empty());
  if (const QString log = qs(trial->log); log != log_->toPlainText()) {
    log_->setPlainText(log);
  }
  knobs_->show_config(study.knobs, trial->config, study.best && !best ? study.best->config : Config());
}

} // namespace ridgeline::widgets
