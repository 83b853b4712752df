#include "widgets/new_study/search_form.h"

#include "core/base/error.h"

#include "core/tuner/search/strategies.h"
#include "widgets/new_study/options_form.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/number_edit.h"

#include <QCheckBox>
#include <QGridLayout>

namespace ridgeline::widgets {
namespace {

// Lays fields out in equal columns.
QWidget* make_grid(const QList<QWidget*>& fields) {
  constexpr int across = 4;
  auto* widget = new QWidget;
  auto* grid = new QGridLayout(widget);
  grid->setContentsMargins({});
  grid->setSpacing(12);
  for (int i = 0; i < fields.size(); ++i) {
    fields[i]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    grid->addWidget(fields[i], i / across, i % across);
  }
  for (int column = 0; column < across; ++column) {
    grid->setColumnStretch(column, 1);
  }
  return widget;
}

QWidget* named(QWidget* control, const QString& help) {
  return make_field(control->accessibleName(), control, help);
}

} // namespace

SearchForm::SearchForm(const std::function<void()>& changed)
    : device_(make_combo("Device", {"cpu"})), threads_(make_edit("Threads", {}, "all")),
      objective_(make_combo("Objective", {"time"})), accuracy_(make_combo("Accuracy", {"default", "fast"})),
      strategy_(make_combo("Strategy")),
      seconds_(make_edit("Seconds", QString::number(study::default_time_s), "no limit")),
      trials_(make_edit("Trials", {}, "no limit")), early_stop_(make_edit("Early stop", {}, "never")),
      number_(make_edit("Calls in a sample", {}, "auto")),
      repeat_(make_edit("Samples in a trial", {}, "auto")),
      min_repeat_(make_edit("Shortest sample, ms", {}, "auto")),
      timeout_(make_edit("Run timeout, s", {}, QString::number(TimingOptions().timeout_s))),
      build_timeout_(make_edit("Build timeout, s", {}, QString::number(TimingOptions().build_timeout_s))),
      jobs_(make_edit("Parallel builds", {}, "auto")), seed_(make_edit("Seed", {}, "random")),
      flush_cache_(new QCheckBox("Flush before each call")), transfer_(new QCheckBox("Learn from others")),
      error_(make_paragraph({}, Text::body, Tone::bad)),
      more_(make_button("Advanced timing", Button::quiet)) {
  setProperty("role", "panel");
  for (QComboBox* combo : {device_, objective_}) {
    connect(combo, &QComboBox::activated, this,
            [combo] { combo->setProperty("picked", combo->currentText()); });
  }
  QStringList summaries;
  for (const search::StrategyEntry& strategy : search::strategies()) {
    strategy_->addItem(qs(strategy.name));
    strategy_->setItemData(strategy_->count() - 1, plain_tip(qs(strategy.summary)), Qt::ToolTipRole);
    summaries << qs(strategy.name + ": " + strategy.summary);
  }
  error_->setAccessibleName("Search error");

  more_->setCheckable(true);
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addWidget(make_label("Search and budget", Text::heading), 1);
  top->addWidget(more_);
  QVBoxLayout* column = make_column(this, 16, 12);
  column->addLayout(top);
  machine_ = make_grid({named(device_, "Where the configs run."),
                        named(threads_, "The kernel is tuned and exported for this many threads."),
                        named(accuracy_, "By default each output is as accurate as the plain formula.\nfast "
                                         "drops the guards of Strassen and Winograd."),
                        named(seconds_, "The study ends at the first budget that it reaches.")});
  transfer_->setChecked(true);
  transfer_->setAccessibleName("Transfer");
  transfer_->setMinimumHeight(30);
  column->addWidget(machine_);
  column->addWidget(make_grid(
      {named(trials_, "Distinct configs, failed ones too."),
       named(early_stop_, "End after this many trials in a row with no new best."),
       named(seed_, "For the search and the random inputs."),
       named(transfer_, "Start from what the library knows of other shapes, operators and devices.")}));
  column->addWidget(make_grid({named(strategy_, summaries.join('\n')),
                               named(objective_, "What the search makes least, or with max:, most.")}));
  for (const search::StrategyEntry& strategy : search::strategies()) {
    column->addWidget(options_.emplace_back(new OptionsForm(strategy, changed)));
  }
  const auto show_options = [this] {
    for (OptionsForm* form : options_) {
      form->setHidden(form != options_.at(strategy_->currentIndex()));
    }
  };
  show_options();
  connect(strategy_, &QComboBox::currentIndexChanged, this, show_options);
  QWidget* advanced = make_advanced();
  column->addWidget(advanced);
  column->addWidget(error_);
  advanced->hide();

  connect(more_, &QPushButton::toggled, advanced, &QWidget::setVisible);
  connect(transfer_, &QCheckBox::toggled, this, changed);
  connect(flush_cache_, &QCheckBox::toggled, this, changed);
  for (const QLineEdit* edit : {threads_, seconds_, trials_, early_stop_, number_, repeat_, min_repeat_,
                                timeout_, build_timeout_, jobs_, seed_}) {
    connect(edit, &QLineEdit::textChanged, this, changed);
  }
  for (const QComboBox* combo : {device_, objective_, accuracy_, strategy_}) {
    connect(combo, &QComboBox::currentIndexChanged, this, changed);
  }
}

QWidget* SearchForm::make_advanced() {
  flush_cache_->setMinimumHeight(30);
  return make_grid(
      {named(number_, "How many calls are timed together."),
       named(repeat_, "By default, sampling goes on until the interval decides."),
       named(min_repeat_, "The calls in a sample are raised until it lasts this long."),
       named(timeout_, "For checking a config, and for each sample of it."),
       named(build_timeout_, "For building a config."),
       make_field("Caches", flush_cache_, "Evict the kernel's data from the caches before each call."),
       named(jobs_, "How many configs are built at a time.")});
}

void SearchForm::offer(const std::vector<std::string>& devices, const std::vector<std::string>& objectives) {
  for (const auto& [combo, names] : {std::pair(device_, &devices), {objective_, &objectives}}) {
    QStringList wanted;
    QStringList offered;
    std::ranges::transform(*names, std::back_inserter(wanted), qs);
    for (int row = 0; row < combo->count(); ++row) {
      offered << combo->itemText(row);
    }
    if (wanted != offered) {
      const QSignalBlocker quiet(combo);
      combo->clear();
      combo->addItems(wanted);
      combo->setCurrentText(combo->property("picked").toString());
    }
  }
}

void SearchForm::set_replay(bool replay) {
  if (std::exchange(replay_, replay) == replay) {
    return;
  }
  machine_->setHidden(replay);
  objective_->setEnabled(!replay);
  more_->setChecked(false);
  more_->setHidden(replay);
  const QString usual = QString::number(study::default_replay_trials);
  if (trials_->text() == (replay ? "" : usual)) {
    const QSignalBlocker quiet(trials_);
    trials_->setText(replay ? usual : "");
  }
}

void SearchForm::set_usual_time(double time_s) {
  if (const double before_s = std::exchange(usual_time_s_, time_s);
      before_s != time_s && seconds_->text() == QString::number(before_s)) {
    const QSignalBlocker quiet(seconds_);
    seconds_->setText(QString::number(time_s));
  }
}

std::optional<study::StudyPlan> SearchForm::read() {
  constexpr std::int64_t maximum = 1'000'000'000;
  const auto count = [](QLineEdit* edit, std::int64_t limit) {
    return static_cast<int>(read_whole(edit, 1, limit).value_or(0));
  };
  try {
    study::StudyPlan plan{.strategy = strategy_->currentText().toStdString(),
                          .budget = {.trials = read_whole(trials_, 1, maximum),
                                     .early_stop = read_whole(early_stop_, 1, maximum)},
                          .seed = read_whole(seed_, 0, std::numeric_limits<std::int64_t>::max()),
                          .options = options_.at(strategy_->currentIndex())->read(),
                          .transfer = transfer_->isChecked()};
    if (!replay_) {
      const TimingOptions defaults;
      plan.device = device_->currentText().toStdString();
      plan.accuracy = accuracy_->currentText().toStdString();
      plan.objective = objective_->currentText().toStdString();
      threads_->setEnabled(std::ranges::count(cpus_, plan.device) > 0);
      plan.threads = threads_->isEnabled() ? count(threads_, 4096) : 0;
      plan.jobs = count(jobs_, 256);
      plan.budget.time_s = read_positive(seconds_);
      plan.timing = {.number = count(number_, maximum),
                     .repeat = count(repeat_, 1'000'000),
                     .min_repeat_ms = read_positive(min_repeat_).value_or(0),
                     .flush_cache = flush_cache_->isChecked(),
                     .timeout_s = read_positive(timeout_).value_or(defaults.timeout_s),
                     .build_timeout_s = read_positive(build_timeout_).value_or(defaults.build_timeout_s)};
    }
    if (!plan.budget.trials && !plan.budget.time_s && !plan.budget.early_stop) {
      throw InputError(replay_ ? "give a budget: trials or an early stop"
                               : "give a budget: seconds, trials or an early stop");
    }
    show_text(error_, {});
    return plan;
  } catch (const InputError& error) {
    show_text(error_, sentence(error.what()));
    return std::nullopt;
  }
}

} // namespace ridgeline::widgets
