#include "widgets/study/study_page.h"

#include "core/base/text.h"
#include "core/device/measure/devices.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/view.h"
#include "widgets/state/workspace.h"
#include "widgets/study/headline.h"
#include "widgets/study/narrowing_bar.h"
#include "widgets/study/study_actions.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/title_block.h"
#include "widgets/trials/trial_panel.h"
#include "widgets/trials/trial_table.h"

#include <QEvent>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace ridgeline::widgets {
namespace {

QSplitter* make_splitter(Qt::Orientation orientation, QWidget* first, QWidget* second) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(8);
  splitter->setChildrenCollapsible(false);
  splitter->addWidget(first);
  splitter->addWidget(second);
  return splitter;
}

std::string state_with_request(const store::Study& study, store::Request request) {
  if (is_active(study) && request == store::Request::stop) {
    return "stopping…";
  }
  if (is_active(study) && (request == store::Request::pause) != (study.state == store::State::paused)) {
    return request == store::Request::pause ? "pausing…" : "resuming…";
  }
  return state_word(study);
}

std::string describe_setup(const store::Study& study, int sequels) {
  std::vector<std::string> parts{study.device};
  if (study.recorded) {
    parts = {study.kernel,
             "times recorded" + (study.device_model.empty() ? "" : " on " + study.device_model)};
  } else if (study.target.gpu) {
    parts.push_back(study.device_model);
  } else if (is_stored(study)) {
    parts.push_back(count_of(study.target.threads, "thread"));
    parts.push_back(study.target.isa +
                    (study.device_model.ends_with(measure::emulated_mark) ? ", timed in an emulator" : ""));
  }
  if (study.accuracy == "fast") {
    parts.emplace_back("fast accuracy");
  }
  parts.push_back(study.strategy + " search");
  if (is_stored(study) && !study.has_parts()) {
    parts.back() += " of " + describe_size(study.space_size) + " configs";
  }
  if (is_import(study)) {
    parts.pop_back();
  }
  if (sequels > 0) {
    parts.push_back(count_of(sequels, "more run") + " queued");
  } else if (!is_live(study.state) && study.state != store::State::failed) {
    parts.push_back(study.message);
  }
  std::erase(parts, "");
  return join(parts, " · ");
}

// Qt forgets that the tabs need laying out if it is told the same thing twice, which leaves a gap.
void show_tab(QTabBar& tabs, int tab, bool is_shown) {
  if (tabs.isTabVisible(tab) != is_shown) {
    tabs.setTabVisible(tab, is_shown);
  }
}

} // namespace

StudyPage::StudyPage(Workspace& workspace, const StudyActions& actions)
    : workspace_(workspace), empty_(make_empty_state()), content_(new QWidget),
      title_(make_elided(Text::title)), state_(make_badge()),
      subtitle_(make_elided(Text::caption, Tone::muted)), failure_(new Notice(false)),
      headline_(new Headline), heading_(new QWidget), tab_row_(new QWidget), tabs_(new QTabBar),
      views_(new QStackedWidget), table_(new TrialTable(workspace.selection())),
      down_(make_splitter(Qt::Vertical, views_, table_)),
      across_(make_splitter(Qt::Horizontal, down_,
                            new TrialPanel(workspace.selection(), {.edit = actions.edit_trial,
                                                                   .copy = actions.copy_config,
                                                                   .export_trial = actions.export_trial,
                                                                   .profile = actions.profile_trial}))) {
  title_->setAccessibleName("Study");
  state_->setAccessibleName("Study state");
  tabs_->setAccessibleName("Views");
  tabs_->setAutoHide(true);
  tabs_->setDrawBase(false);
  tabs_->setExpanding(false);
  down_->installEventFilter(this);
  across_->setStretchFactor(0, 1);
  across_->setSizes({700, 280});
  across_->restoreState(QSettings().value("layout/study_across").toByteArray());

  QHBoxLayout* top = make_row(heading_, 0, 8);
  top->addLayout(make_title_block(title_, state_, subtitle_), 1);
  for (QAction* action : {actions.go_home, actions.pause, actions.stop, actions.replay, actions.tune_here,
                          actions.add_budget}) {
    top->addWidget(make_button(action), 0, Qt::AlignTop);
  }
  top->addWidget(make_button(actions.export_best, Button::primary), 0, Qt::AlignTop);

  QVBoxLayout* column = make_column(content_, 16, 8);
  column->setContentsMargins(16, 12, 16, 12);
  column->addWidget(heading_);
  column->addWidget(failure_);
  column->addWidget(headline_);
  QVBoxLayout* tabbed = make_column(nullptr, 0, 8);
  QHBoxLayout* tabs = make_row(tab_row_, 0, 8);
  tabs->addWidget(tabs_);
  tabs->addWidget(new NarrowingBar(workspace, actions), 1);
  tabbed->addWidget(tab_row_);
  tabbed->addWidget(across_, 1);
  column->addLayout(tabbed, 1);
  QVBoxLayout* whole = make_column(this, 0, 0);
  whole->addWidget(empty_);
  whole->addWidget(content_);

  connect(down_, &QSplitter::splitterMoved, this, [this](int position) {
    QSettings().setValue(split_key_, static_cast<double>(position) / down_->height());
  });
  connect(tabs_, &QTabBar::currentChanged, this,
          [this](int tab) { Q_EMIT workspace_.view_wanted(tabs_->tabData(tab).toString()); });
  connect(&workspace, &Workspace::study_changed, this, &StudyPage::refresh);
  refresh();
}

QWidget* StudyPage::make_empty_state() {
  auto* empty = new QWidget;
  QPushButton* start = make_button("Set up a study", Button::primary);
  connect(start, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.view_wanted("new"); });
  QVBoxLayout* column = make_column(empty, 16, 12);
  column->addStretch();
  column->addWidget(make_label("No study to show", Text::title), 0, Qt::AlignHCenter);
  column->addWidget(make_label("Start one here or with “ridgeline tune”, and its trials appear as they end.",
                               Text::body, Tone::muted),
                    0, Qt::AlignHCenter);
  column->addWidget(start, 0, Qt::AlignHCenter);
  column->addStretch();
  return empty;
}

void StudyPage::add_tab(const QString& name, const QString& title) {
  const QSignalBlocker quiet(tabs_);
  tabs_->setTabData(tabs_->addTab(title), name);
  refresh();
}

void StudyPage::show_view(const QString& name, View* view) {
  if (views_->indexOf(view) < 0) {
    views_->addWidget(view);
  }
  views_->setCurrentWidget(view);
  if (const QString whole = is_whole_view(name.toStdString()) ? name : ""; whole != whole_view_) {
    whole_view_ = whole;
    for (QWidget* part : std::initializer_list<QWidget*>{headline_, tab_row_, table_, across_->widget(1)}) {
      part->setHidden(!whole.isEmpty());
    }
    refresh();
  }
  split_key_ = "layout/share_of_" + name;
  wanted_height_ = view->wanted_height();
  split();
  const QSignalBlocker quiet(tabs_);
  for (int tab = 0; tab < tabs_->count(); ++tab) {
    if (tabs_->tabData(tab) == name) {
      show_tab(*tabs_, tab, true);
      tabs_->setCurrentIndex(tab);
    }
  }
}

void StudyPage::split() {
  const int whole = down_->height() - down_->handleWidth();
  int top = std::max(wanted_height_, whole * 64 / 100);
  // A table with no room for a row or two folds down to its filter.
  top = whole - top < 124 ? whole : top;
  if (const QVariant chosen = QSettings().value(split_key_); chosen.isValid()) {
    top = qRound(chosen.toDouble() * down_->height());
  }
  top = std::min(top, whole - table_->minimumHeight());
  down_->setSizes({top, whole - top});
}

bool StudyPage::eventFilter(QObject*, QEvent* event) {
  if (event->type() == QEvent::Resize) {
    split();
  }
  return false;
}

void StudyPage::focus_filter() {
  table_->focus_filter();
}

void StudyPage::save_layout(QSettings& settings) const {
  settings.setValue("layout/study_across", across_->saveState());
}

void StudyPage::refresh() {
  const store::Study& study = workspace_.selection().study();
  // With no network or no range in the library, its view says what to do.
  empty_->setHidden(study.id != 0 || !whole_view_.isEmpty());
  content_->setVisible(empty_->isHidden());
  heading_->setHidden(!whole_view_.isEmpty() && whole_view_ != whole_view_of(study));
  title_->setText(qs(study.title));
  title_->setToolTip(plain_tip(qs(study.task)));
  const bool failed = study.state == store::State::failed;
  state_->setText(qs(state_with_request(study, workspace_.control().request())));
  set_tone(state_, failed ? Tone::bad : state_->text() == "running" ? Tone::good : Tone::muted);
  subtitle_->setText(qs(describe_setup(study, workspace_.control().sequels())));
  subtitle_->setToolTip(plain_tip(qs(study.device_model + "\n" + study.check).trimmed()));
  // The Kernel view has a compiler's whole log, at its lines.
  failure_->set_text(failed && !heading_->isHidden()
                         ? sentence(study.message).section('\n', 0, has_source(study) ? 1 : -1)
                     : study.is_busy && !heading_->isHidden() ? sentence(store::busy_note)
                                                              : QString());
  const Selection& selection = workspace_.selection();
  const bool whole = study.recorded && !selection.loading();
  headline_->show_figures(headline_figures(
      study, {.median_s = whole ? time_of_fastest(selection.columns(),
                                                  analysis::Mask(selection.columns().size(), 1), 0.5)
                                : std::nullopt,
              .best = study.best ? selection.trial(study.best->trial) : nullptr,
              .start = selection.start(),
              .roof = selection.roof()}));
  for (int tab = 0; tab < tabs_->count(); ++tab) {
    if (tabs_->tabData(tab) == "kernel") {
      show_tab(*tabs_, tab, !study.recorded || tab == tabs_->currentIndex());
    }
  }
}

} // namespace ridgeline::widgets
