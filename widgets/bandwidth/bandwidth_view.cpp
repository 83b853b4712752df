#include "widgets/bandwidth/bandwidth_view.h"

#include "core/base/units.h"
#include "widgets/bandwidth/cell_panel.h"
#include "widgets/bandwidth/grid_chart.h"
#include "widgets/bandwidth/size_chart.h"
#include "widgets/bandwidth/sweep_form.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/state/device_list.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/study/headline.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/title_block.h"

#include <QSplitter>

#include <fmt/core.h>

namespace ridgeline::widgets {
namespace {

std::vector<Figure> sweep_figures(const Sheet& own, const Sheet* rival) {
  const Sweep& sweep = own.cells.sweep();
  const study::Cell* best = own.cells.best();
  std::vector<Figure> figures{{best != nullptr ? format_number(best->gib_s()) : "–", "best GiB/s",
                               best != nullptr ? study::describe(sweep, best->point) : ""}};
  if (const auto rated = study::rated_gib_s(own.study, sweep); rated && best != nullptr) {
    figures.push_back({fmt::format("{:.0f}%", 100 * best->gib_s() / *rated),
                       "of the rated " + format_number(*rated) + " GiB/s",
                       "From the memory's clock and width."});
  }
  if (best != nullptr && rival != nullptr && rival->cells.best() != nullptr) {
    figures.push_back({fmt::format("{:.2f}×", best->gib_s() / rival->cells.best()->gib_s()),
                       fmt::format("the best of #{}", rival->study.id)});
  }
  if (sweep.is_grid()) {
    figures.push_back({format_bytes(static_cast<double>(bytes_of(sweep, {}))), "moved in a call"});
  }
  const std::int64_t failed = own.study.trials - own.study.ok;
  figures.push_back(
      {format_count(own.study.trials), "of " + count_of(std::ssize(own.cells.all()), "cell") +
                                           (failed > 0 ? ", " + format_count(failed) + " failed" : "")});
  const auto left_s = is_active(own.study) ? time_left_s(own.study) : std::nullopt;
  figures.push_back({format_clock(left_s.value_or(own.study.wall_s)), left_s ? "left" : "spent"});
  return figures;
}

QWidget* make_no_sweep() {
  auto* empty = new QWidget;
  QVBoxLayout* column = make_column(empty, 16, 12);
  column->addStretch();
  column->addWidget(make_label("How fast is this device's memory?", Text::title), 0, Qt::AlignHCenter);
  column->addWidget(
      make_label("Start a sweep above, or run “ridgeline bandwidth”. Its heatmaps fill in here.", Text::body,
                 Tone::muted),
      0, Qt::AlignHCenter);
  column->addStretch();
  return empty;
}

} // namespace

BandwidthView::BandwidthView(Workspace& workspace)
    : workspace_(workspace), title_(make_elided(Text::title)), state_(make_badge()),
      subtitle_(make_elided(Text::caption, Tone::muted)), rival_(make_combo("Compare with")),
      stop_(make_button("Stop")), resume_(make_button("Resume")), export_(make_button("Export")),
      sizes_(make_button("Sweep sizes", Button::quiet)), failure_(new Notice(false)), headline_(new Headline),
      grids_(new GridChart(workspace.selection())), curves_(new SizeChart(workspace.selection())),
      cell_(new CellPanel([&workspace] { Q_EMIT workspace.view_wanted("kernel"); })),
      curves_title_(make_label({}, Text::subheading)), results_(make_results()), empty_(make_no_sweep()) {
  QVBoxLayout* column = make_column(this, 16, 8);
  column->setContentsMargins(16, 12, 16, 12);
  column->addWidget(new SweepForm(workspace));
  column->addWidget(results_, 1);
  column->addWidget(empty_, 1);

  connect(stop_, &QPushButton::clicked, &workspace, [&workspace] { workspace.control().stop(); });
  connect(resume_, &QPushButton::clicked, &workspace, [&workspace] { workspace.control().resume(); });
  connect(export_, &QPushButton::clicked, &workspace, &Workspace::export_wanted);
  connect(sizes_, &QPushButton::clicked, this, &BandwidthView::sweep_sizes);
  connect(rival_, &QComboBox::currentIndexChanged, this, &BandwidthView::read_others);
  connect(&workspace, &Workspace::library_opened, this, [this] {
    others_.clear();
    wanted_.clear();
  });
  connect(&workspace, &Workspace::studies_changed, this, &BandwidthView::list_others);
  connect(&workspace, &Workspace::study_changed, this, &BandwidthView::list_others);
  connect(&workspace.selection(), &Selection::pick_changed, this, &BandwidthView::refresh);
  list_others();
}

QWidget* BandwidthView::make_results() {
  title_->setAccessibleName("Sweep");
  state_->setAccessibleName("Sweep state");
  rival_->setFixedWidth(232);
  rival_->setProperty("role", "raised");
  sizes_->setToolTip("Measure this device's bandwidth against the size of the working set");
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addLayout(make_title_block(title_, state_, subtitle_), 1);
  for (QWidget* control : QList<QWidget*>{rival_, stop_, resume_, export_}) {
    top->addWidget(control, 0, Qt::AlignVCenter);
  }

  grids_panel_ =
      make_chart_panel(grids_, workspace_, {make_label("GiB/s by blocks and threads", Text::subheading)});
  curves_panel_ = make_chart_panel(curves_, workspace_, {curves_title_}, {sizes_});
  auto* charts = new QWidget;
  QVBoxLayout* stack = make_column(charts, 0, 8);
  stack->addWidget(grids_panel_, 5);
  stack->addWidget(curves_panel_, 3);
  auto* across = new QSplitter;
  across->setHandleWidth(8);
  across->setChildrenCollapsible(false);
  across->addWidget(charts);
  across->addWidget(cell_);
  across->setSizes({3000, 1100});

  auto* results = new QWidget;
  QVBoxLayout* column = make_column(results, 0, 8);
  column->addLayout(top);
  column->addWidget(failure_);
  column->addWidget(headline_);
  column->addWidget(across, 1);
  return results;
}

Chart* BandwidthView::chart() {
  return results_->isHidden()                              ? nullptr
         : grids_panel_->isHidden() || curves_->hasFocus() ? static_cast<Chart*>(curves_)
                                                           : grids_;
}

bool BandwidthView::busy() const {
  return reading_.busy() || workspace_.devices().busy();
}

const Sheet* BandwidthView::other(store::StudyId id) const {
  const auto found = std::ranges::find(others_, id, [](const Sheet& sheet) { return sheet.study.id; });
  return found == others_.end() ? nullptr : &*found;
}

void BandwidthView::list_others() {
  const store::Study& shown = workspace_.selection().study();
  const bool is_grid = shown.kind() == store::Kind::sweep && sweep_of(shown.task)->is_grid();
  QList<QPair<QString, qint64>> rivals{{"Compare with…", 0}};
  companion_ = 0;
  for (const store::Study& each : workspace_.studies()) {
    if (shown.kind() != store::Kind::sweep || each.kind() != store::Kind::sweep || !is_stored(each) ||
        each.id == shown.id) {
      continue;
    }
    const Sweep sweep = sweep_of(each.task).value();
    if (sweep.is_grid() == is_grid) {
      rivals.insert(1, {name_of_sweep(each, sweep), each.id});
    } else if (sweep.pattern == Pattern::cache && each.device == shown.device &&
               each.device_model == shown.device_model) {
      companion_ = each.id;
    }
  }
  bool same = rivals.size() == rival_->count();
  for (int row = 0; same && row < rivals.size(); ++row) {
    same = rival_->itemData(row) == rivals[row].second;
  }
  if (!same) {
    const QSignalBlocker quiet(rival_);
    const QVariant before = rival_->currentData();
    rival_->clear();
    for (const auto& [name, id] : rivals) {
      rival_->addItem(name, id);
    }
    rival_->setCurrentIndex(std::max(0, rival_->findData(before)));
    rival_->setEnabled(rivals.size() > 1);
  }
  read_others();
}

void BandwidthView::read_others() {
  rival_->setItemText(0, rival_->currentIndex() > 0 ? "No comparison" : "Compare with…");
  std::vector<std::pair<store::StudyId, std::int64_t>> wanted;
  for (const store::Study& each : workspace_.studies()) {
    if (each.id == companion_ || each.id == rival_->currentData().toLongLong()) {
      wanted.emplace_back(each.id, each.trials);
    }
  }
  if (std::exchange(wanted_, wanted) != wanted) {
    reading_.run(
        [wanted, path = workspace_.library_path()] {
          store::Library library(path);
          std::vector<Sheet> sheets;
          for (const auto& each : wanted) {
            const store::Study study = library.study(each.first);
            sheets.push_back({study, study::read_cells(library, study)});
          }
          return sheets;
        },
        [this](const std::vector<Sheet>& sheets) {
          others_ = sheets;
          refresh();
        },
        [this](const std::string& message) { Q_EMIT workspace_.problem(qs(message)); });
  }
  refresh();
}

void BandwidthView::refresh() {
  const Selection& selection = workspace_.selection();
  const bool shown = selection.study().kind() == store::Kind::sweep;
  results_->setHidden(!shown);
  empty_->setHidden(shown);
  if (!shown) {
    return;
  }
  std::vector<Sheet> sheets{{selection.study(), study::Cells(selection.study())}};
  for (const Trial& trial : selection.trials()) {
    sheets[0].cells.add(trial);
  }
  const Sheet* rival = other(rival_->currentData().toLongLong());
  if (rival != nullptr) {
    sheets.push_back(*rival);
  }
  show_heading(sheets[0], rival);
  const study::Cell* best = sheets[0].cells.best();
  const Trial* picked =
      selection.follows_best() && best != nullptr ? selection.trial(best->trial) : selection.picked();
  cell_->show_cell(sheets[0], picked);

  const Sweep sweep = sheets[0].cells.sweep();
  const Sheet* companion = other(companion_);
  curves_title_->setText(sweep.pattern == Pattern::transfer ? "GiB/s by size of copy"
                                                            : "GiB/s by working set");
  sizes_->setHidden(!sweep.is_grid());
  grids_panel_->setHidden(!sweep.is_grid());
  // Two rows of heatmaps need the room.
  curves_panel_->setHidden(sweep.is_grid() && rival != nullptr);
  curves_panel_->setMaximumHeight(sweep.is_grid() && companion == nullptr ? 88 : QWIDGETSIZE_MAX);
  grids_->show_sheets(sweep.is_grid() ? sheets : std::vector<Sheet>(), picked);
  curves_->show_sheets(!sweep.is_grid()       ? sheets
                       : companion != nullptr ? std::vector{*companion}
                                              : std::vector<Sheet>(),
                       sweep.is_grid() ? nullptr : picked);
}

void BandwidthView::show_heading(const Sheet& own, const Sheet* rival) {
  const store::Study& study = own.study;
  const bool failed = study.state == store::State::failed;
  const bool waits = !is_stored(study) || workspace_.control().sequels() > 0;
  title_->setText(qs(study.title));
  state_->setText(qs(state_word(study)));
  set_tone(state_, failed ? Tone::bad : state_->text() == "running" ? Tone::good : Tone::muted);
  subtitle_->setText(qs(study.device + (study.device_model.empty() ? "" : " · " + study.device_model) +
                        " · " + patterns()[static_cast<std::size_t>(own.cells.sweep().pattern)].summary));
  failure_->set_text(failed ? sentence(study.message) : QString());
  stop_->setHidden(!is_active(study) && !waits);
  stop_->setText(is_stored(study) ? "Stop" : "Remove");
  resume_->setHidden(waits || study.state == store::State::running ||
                     study.trials >= std::ssize(own.cells.all()));
  export_->setEnabled(study.trials > 0);
  headline_->show_figures(sweep_figures(own, rival));
}

void BandwidthView::sweep_sizes() {
  const std::string& name = workspace_.selection().study().device;
  if (const measure::DeviceInfo* device = workspace_.devices().find(name)) {
    workspace_.control().start(study::sweep_plan(*device, {{"pattern", "cache"}}));
    Q_EMIT workspace_.remark(qs("Queued a sweep of the working set on " + name));
  } else {
    Q_EMIT workspace_.problem(qs("This machine has no device " + name + ". The Devices view says why."));
  }
}

} // namespace ridgeline::widgets
