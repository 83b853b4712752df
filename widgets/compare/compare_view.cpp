#include "widgets/compare/compare_view.h"

#include "core/base/error.h"
#include "core/base/units.h"
#include "core/library/importers/recording.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/compare/compare_form.h"
#include "widgets/compare/share_chart.h"
#include "widgets/compare/standing_model.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/inline_choice.h"
#include "widgets/theme/table.h"

#include <QHeaderView>
#include <QProgressBar>
#include <QShortcut>

namespace ridgeline::widgets {
namespace {

using Report = std::function<void(const std::string& text, std::size_t done, std::size_t total)>;

Contest run_contest(const std::vector<std::filesystem::path>& files, study::ComparePlan plan,
                    const std::stop_token& stop, const Report& report) {
  Contest contest{.seeds = plan.seeds, .trials = static_cast<std::size_t>(plan.trials)};
  for (const std::filesystem::path& file : files) {
    if (stop.stop_requested()) {
      return {};
    }
    report("Reading " + file.filename().string() + "…", 0, 0);
    plan.spaces.push_back(importers::read_recording(file));
    contest.spaces.push_back(plan.spaces.back()->title);
  }
  const auto progress = [&report](std::size_t done, std::size_t runs) {
    // Quick runs end far more often than the bar can move.
    if (done % (1 + runs / 500) == 0) {
      report(format_count(static_cast<std::int64_t>(done)) + " of " +
                 count_of(static_cast<std::int64_t>(runs), "run"),
             done, runs);
    }
  };
  contest.standings = study::compare(plan, {.progress = progress, .stop = stop});
  return contest;
}

} // namespace

CompareView::CompareView(Workspace& workspace)
    : form_(new CompareForm), error_(new Notice(false)), status_(make_elided(Text::caption, Tone::muted)),
      progress_(new QProgressBar), run_(make_button("Compare", Button::primary)),
      space_(new InlineChoice("Space on show")), chart_(new ShareChart(contest_)),
      model_(new StandingModel(this)), table_(make_table("Standings", 8)) {
  table_->setModel(model_);
  table_->setSelectionMode(QAbstractItemView::NoSelection);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QFrame* standings = make_frame();
  make_column(standings, 8, 0)->addWidget(table_);
  QVBoxLayout* results = make_column(nullptr, 0, 8);
  results->addWidget(
      make_chart_panel(chart_, workspace, {make_label("Share of the optimum ·", Text::subheading), space_}),
      1);
  results->addWidget(standings);
  QHBoxLayout* row = make_row(nullptr, 0, 8);
  row->addWidget(make_side());
  row->addLayout(results, 1);
  QVBoxLayout* column = make_column(this, 16, 2);
  column->setContentsMargins(16, 12, 16, 12);
  column->addWidget(make_label("Compare strategies", Text::title));
  column->addWidget(make_label("Each one searches recorded times, and learns nothing from the library.",
                               Text::caption, Tone::muted));
  column->addSpacing(10);
  column->addLayout(row, 1);

  connect(run_, &QPushButton::clicked, this, [this] { busy() ? cancel() : start(); });
  connect(new QShortcut(QKeySequence("Ctrl+Return"), this), &QShortcut::activated, run_, &QPushButton::click);
  connect(space_, &QComboBox::activated, this, [this](int index) {
    contest_.space = index > 0 ? std::optional<std::size_t>(index - 1) : std::nullopt;
    model_->show_contest(contest_);
    chart_->update();
  });
  connect(&workspace, &Workspace::comparison_wanted, this, [this](const CompareOrder& order) {
    form_->fill(order);
    if (!form_->files().empty()) {
      start();
    }
  });
  show_contest({});
}

CompareView::~CompareView() {
  stop_.request_stop();
}

QWidget* CompareView::make_side() {
  QFrame* side = make_frame();
  side->setFixedWidth(280);
  status_->setAccessibleName("Progress of the comparison");
  progress_->setAccessibleName("Comparing");
  progress_->setTextVisible(false);
  run_->setToolTip("Ctrl+Enter");
  QVBoxLayout* column = make_column(side, 16, 12);
  column->setContentsMargins(16, 8, 16, 16);
  column->addWidget(form_, 1);
  column->addWidget(error_);
  column->addWidget(status_);
  column->addWidget(progress_);
  column->addWidget(run_);
  return side;
}

Chart* CompareView::chart() {
  return chart_;
}

bool CompareView::take_files(const std::vector<std::filesystem::path>& paths) {
  form_->add_files(paths);
  return true;
}

QString CompareView::problem() const {
  return error_->text();
}

void CompareView::start() {
  const auto fail = [this](const std::string& message) {
    error_->set_text(sentence(message));
    show_state();
  };
  try {
    const study::ComparePlan plan = form_->read();
    stop_.request_stop();
    stop_ = {};
    // The job is waited for before the view goes, so it may post to the view.
    const Report report = [this, stop = stop_.get_token()](const std::string& text, std::size_t done,
                                                           std::size_t total) {
      QMetaObject::invokeMethod(this, [this, stop, text, done, total] {
        if (!stop.stop_requested()) {
          show_progress(qs(text), done, total);
        }
      });
    };
    job_.run([files = form_->files(), plan, stop = stop_.get_token(),
              report] { return run_contest(files, plan, stop, report); },
             [this](const Contest& contest) { show_contest(contest); }, fail);
    error_->set_text({});
    show_progress("Starting…", 0, 0);
    show_state();
  } catch (const InputError& error) {
    fail(error.what());
  }
}

void CompareView::cancel() {
  stop_.request_stop();
  job_.cancel();
  show_state();
}

void CompareView::show_progress(const QString& text, std::size_t done, std::size_t total) {
  status_->setText(text);
  progress_->setRange(0, static_cast<int>(total));
  progress_->setValue(static_cast<int>(done));
}

void CompareView::show_contest(const Contest& contest) {
  contest_ = contest;
  model_->show_contest(contest_);
  table_->setFixedHeight((model_->rowCount() + 1) * table_->verticalHeader()->defaultSectionSize());
  table_->parentWidget()->setHidden(contest.standings.empty());
  space_->clear();
  if (contest.spaces.size() != 1) {
    space_->addItem(contest.spaces.empty() ? "no spaces yet"
                                           : qs("mean of " + count_of(std::ssize(contest.spaces), "space")));
  }
  for (const std::string& title : contest.spaces) {
    space_->addItem(qs(title));
  }
  show_state();
}

void CompareView::show_state() {
  form_->setEnabled(!busy());
  status_->setVisible(busy());
  progress_->setVisible(busy());
  run_->setText(busy() ? "Cancel" : "Compare");
  chart_->set_empty_text(busy() ? "The curves show here when every run has ended."
                                : "Add or drop Kernel Tuner caches or T4 files, then choose Compare.");
}

} // namespace ridgeline::widgets
