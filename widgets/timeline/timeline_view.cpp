#include "widgets/timeline/timeline_view.h"

#include "core/profiler/importers/traces.h"
#include "widgets/chart/chart_panel.h"
#include "widgets/start/kernel_examples.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"
#include "widgets/timeline/event_panel.h"
#include "widgets/timeline/search_box.h"
#include "widgets/timeline/summary_panel.h"
#include "widgets/timeline/timeline_chart.h"
#include "widgets/timeline/trace_loader.h"

#include <QSettings>
#include <QSplitter>

namespace ridgeline::widgets {
namespace {

constexpr const char* trace_kinds = "Traces (*.trace *.json *.gz *.sqlite *.nsys-rep)";

QSplitter* make_kept_splitter(Qt::Orientation orientation, const QString& key, QWidget* first,
                              QWidget* second, const QList<int>& sizes) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(8);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setCollapsible(0, false);
  splitter->setStretchFactor(0, 1);
  splitter->setSizes(sizes);
  splitter->restoreState(QSettings().value(key).toByteArray());
  QObject::connect(splitter, &QSplitter::splitterMoved, splitter,
                   [splitter, key] { QSettings().setValue(key, splitter->saveState()); });
  return splitter;
}

QString describe_trace(const trace::Trace& trace) {
  return qs(count_of(trace.events(), "event") + " · " + rough_time(trace.last_ns - trace.first_ns));
}

} // namespace

TimelineView::TimelineView(Workspace& workspace)
    : workspace_(workspace), failure_(new Notice(true)),
      loader_(new TraceLoader([this](const QString& message) { show_failure(message); })),
      title_(make_elided(Text::title)), subtitle_(make_elided(Text::caption, Tone::muted)),
      warnings_(make_paragraph({}, Text::caption, Tone::bad)),
      chart_(new TimelineChart({.selected = [this] { event_->show_selected(chart_->scene()); },
                                .ranged = [this] { summary_->set_range(chart_->scene().range); }})),
      search_(new SearchBox(*chart_)),
      summary_(new SummaryPanel(workspace,
                                {.named = [this](const QString& name) { search_->jump_to(name); },
                                 .timed = [this](const TimeRange& gap) { chart_->show_range(gap, 0.25); }})),
      event_(new EventPanel(workspace)), empty_(make_empty_state()), content_(make_content()) {
  QVBoxLayout* column = make_column(this, 16, 8);
  column->setContentsMargins(16, 12, 16, 12);
  column->addWidget(failure_);
  column->addWidget(loader_);
  column->addWidget(empty_, 1);
  column->addWidget(content_, 1);
  content_->hide();
}

QWidget* TimelineView::make_empty_state() {
  QPushButton* profile = make_button("Profile a program", Button::primary);
  QPushButton* choose = make_button("Open a trace…");
  QPushButton* sample = make_button("Open the sample");
  connect(profile, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.view_wanted("profile"); });
  connect(choose, &QPushButton::clicked, this, [this] {
    ask_for_files(this, "Open a trace", trace_kinds, [this](const Paths& paths) { open(paths); });
  });
  connect(sample, &QPushButton::clicked, this, [this] { open_sample_trace(workspace_); });
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addStretch();
  for (QPushButton* button : {profile, choose, sample}) {
    buttons->addWidget(button);
  }
  buttons->addStretch();
  auto* empty = new QWidget;
  QVBoxLayout* column = make_column(empty, 16, 12);
  column->addStretch();
  column->addWidget(make_label("No trace to show", Text::title), 0, Qt::AlignHCenter);
  column->addWidget(
      make_label("Record one, or drop an Nsight Systems export, a PyTorch trace or Chrome JSON here.",
                 Text::body, Tone::muted),
      0, Qt::AlignHCenter);
  column->addLayout(buttons);
  column->addStretch();
  return empty;
}

QWidget* TimelineView::make_content() {
  title_->setAccessibleName("Trace");
  subtitle_->setAccessibleName("About the trace");
  warnings_->setAccessibleName("Warnings");
  QPushButton* compare = make_button("Compare with…");
  QPushButton* save = make_button("Export…");
  QPushButton* navigate = make_button("Navigate", Button::quiet);
  save->setToolTip("As Chrome JSON, which Perfetto opens");
  navigate->setMenu(chart_->make_menu(navigate));
  connect(compare, &QPushButton::clicked, this, &TimelineView::ask_to_compare);
  connect(save, &QPushButton::clicked, this, &TimelineView::ask_to_export);

  QVBoxLayout* titles = make_column(nullptr, 0, 2);
  titles->addWidget(title_);
  titles->addWidget(subtitle_);
  QHBoxLayout* top = make_row(nullptr, 0, 8);
  top->addLayout(titles, 1);
  top->addWidget(compare, 0, Qt::AlignTop);
  top->addWidget(save, 0, Qt::AlignTop);
  auto* content = new QWidget;
  QVBoxLayout* column = make_column(content, 0, 8);
  column->addLayout(top);
  column->addWidget(warnings_);
  column->addWidget(make_kept_splitter(Qt::Vertical, "layout/timeline_down",
                                       make_chart_panel(chart_, workspace_, {search_}, {navigate}),
                                       make_kept_splitter(Qt::Horizontal, "layout/timeline_across", summary_,
                                                          event_, {600, 320}),
                                       {300, 216}),
                    1);
  return content;
}

void TimelineView::open(const Paths& paths) {
  Paths whole;
  QStringList names;
  auto written = std::filesystem::file_time_type::min();
  for (std::error_code ignored; const std::filesystem::path& path : paths) {
    whole.push_back(absolute(path, ignored));
    names << qs(whole.back().string());
    written = std::max(written, last_write_time(path, ignored));
  }
  show_failure({});
  if (whole == paths_ && written == written_) {
    loader_->cancel();
    return;
  }
  loader_->read(paths, [this, whole, names, written](const trace::Trace& trace) {
    paths_ = whole;
    written_ = written;
    title_->setToolTip(plain_tip(names.join('\n')));
    show_trace(trace);
    Q_EMIT workspace_.trace_opened(names, title_->text(), describe_trace(trace));
  });
  empty_->setEnabled(false);
}

void TimelineView::show_failure(const QString& message) {
  failure_->set_text(message);
  empty_->setEnabled(true);
}

void TimelineView::show_trace(const trace::Trace& trace) {
  QStringList about{describe_trace(trace)};
  for (const trace::Device& device : trace.devices) {
    about << qs(device.name);
  }
  about.removeDuplicates();
  about.removeAll(QString());
  QStringList warnings;
  for (const trace::Warning& warning : trace.warnings) {
    warnings << sentence(to_string(warning));
  }
  title_->setText(trace_title(paths_));
  subtitle_->setText(about.join(" · "));
  show_text(warnings_, warnings.join(" · ").left(600));
  warnings_->setToolTip(plain_tip(warnings.join('\n')));
  empty_->hide();
  content_->show();
  search_->clear();
  chart_->set_trace(trace);
  chart_->select({});
  summary_->set_trace(trace);
  setFocusProxy(chart_);
  if (isVisible()) {
    chart_->setFocus();
  }
  linking_.run([trace] { return std::make_shared<const std::vector<Link>>(links_of(trace)); },
               [this](const auto& links) { chart_->set_links(links); },
               [this](const std::string& message) { show_failure(sentence(message)); });
}

void TimelineView::compare_with(const Paths& paths) {
  show_failure({});
  loader_->read(
      paths, [this, paths](const trace::Trace& other) { summary_->compare_with(other, trace_title(paths)); });
}

void TimelineView::export_to(const std::filesystem::path& path, const Overwrite& overwrite) {
  if (std::error_code ignored;
      std::ranges::any_of(paths_, [&](const auto& source) { return equivalent(source, path, ignored); })) {
    show_failure(qs(path.string() + " is the trace on show; export to another file."));
    return;
  }
  show_failure({});
  Q_EMIT workspace_.remark(qs("Writing " + path.filename().string() + "…"));
  exporting_.run(
      [shown = chart_->scene().trace, path, overwrite] {
        importers::write_chrome(shown, path, overwrite);
        return path.string();
      },
      [this](const std::string& written) { Q_EMIT workspace_.remark(qs("Wrote " + written)); },
      [this](const std::string& message) { show_failure(sentence(message)); });
}

void TimelineView::ask_to_compare() {
  if (!paths_.empty()) {
    ask_for_files(this, "Compare with", trace_kinds, [this](const Paths& paths) { compare_with(paths); });
  }
}

void TimelineView::ask_to_export() {
  if (paths_.empty()) {
    return;
  }
  ask_where_to_save(
      this, "Export as Chrome JSON", "Chrome JSON", "json",
      qs(paths_.front().filename().string()).section('.', 0, 0) + "-chrome.json",
      [this](const QString& path, const Overwrite& overwrite) { export_to(path.toStdString(), overwrite); });
}

Chart* TimelineView::chart() {
  return paths_.empty() ? nullptr : chart_;
}

bool TimelineView::busy() const {
  return loader_->busy() || summary_->busy() || search_->busy() || linking_.busy() || exporting_.busy();
}

QString TimelineView::problem() const {
  return failure_->isHidden() ? QString() : failure_->text();
}

bool TimelineView::focus_search() {
  search_->setFocus(Qt::ShortcutFocusReason);
  return true;
}

} // namespace ridgeline::widgets
