#include "widgets/window/main_window.h"

#include "core/base/error.h"
#include "core/library/importers/tvm/log.h"
#include "core/network/importers/models.h"
#include "core/profiler/importers/traces.h"
#include "core/task/user_kernel/kernel_file.h"
#include "core/tuner/study/sweep.h"
#include "widgets/new_study/new_study_view.h"
#include "widgets/state/control/file_kind.h"
#include "widgets/state/device_list.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/view.h"
#include "widgets/studies/study_list.h"
#include "widgets/study/study_actions.h"
#include "widgets/study/study_page.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"
#include "widgets/timeline/timeline_view.h"
#include "widgets/window/menus.h"
#include "widgets/window/tab_order.h"
#include "widgets/window/views.h"

#include <QDragEnterEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>

namespace ridgeline::widgets {
namespace {

// Empty unless all are local files.
std::vector<std::filesystem::path> dragged_files(const QDropEvent& event) {
  std::vector<std::filesystem::path> paths;
  for (const QUrl& url : event.mimeData()->urls()) {
    if (!url.isLocalFile()) {
      return {};
    }
    paths.emplace_back(url.toLocalFile().toStdString());
  }
  return paths;
}

// A network stands for the studies of its layers, and a range for those of its sizes.
store::StudyId newest_study(const std::vector<store::Study>& studies) {
  const auto newest = std::ranges::max_element(studies, {}, [](const store::Study& study) {
    return std::tuple(!study.parent, is_active(study), &study);
  });
  return newest == studies.end() ? 0 : newest->id;
}

} // namespace

MainWindow::MainWindow(const Setup& setup)
    : theme_(setup.theme), workspace_(setup.library), opening_(setup),
      actions_(new StudyActions(workspace_, this)), list_(new StudyList(workspace_)),
      notice_(new Notice(true)), remark_(make_elided(Text::body, Tone::good)), pages_(new QStackedWidget),
      splitter_(new QSplitter) {
  setAcceptDrops(true);
  add_menus(*this);
  name_library();

  auto* content = new QWidget;
  QVBoxLayout* right = make_column(content, 0, 0);
  notice_->setProperty("role", "banner");
  right->addWidget(notice_);
  right->addWidget(pages_, 1);
  splitter_->addWidget(list_);
  splitter_->addWidget(content);
  splitter_->setHandleWidth(1);
  splitter_->setChildrenCollapsible(false);
  splitter_->setStretchFactor(1, 1);
  splitter_->setSizes({240, 1040});
  setCentralWidget(new QWidget);
  QVBoxLayout* column = make_column(centralWidget(), 0, 0);
  column->addWidget(make_bar());
  column->addWidget(splitter_, 1);
  centralWidget()->setFocus();

  const QSettings settings;
  resize(QSize(1440, 880).boundedTo(screen()->availableSize() * 0.94));
  restoreGeometry(settings.value("layout/window").toByteArray());
  splitter_->restoreState(settings.value("layout/side").toByteArray());

  remark_timer_.setSingleShot(true);
  connect(&remark_timer_, &QTimer::timeout, remark_, &QLabel::clear);
  connect(&workspace_, &Workspace::remark, this, [this](const QString& text) {
    remark_->setText(text);
    remark_->setToolTip(plain_tip(text));
    remark_timer_.start(std::max(5000, 100 * static_cast<int>(text.size())));
  });
  connect(&workspace_, &Workspace::problem, this,
          [this](const QString& text) { notice_->set_text(sentence(text.toStdString())); });
  connect(&workspace_, &Workspace::view_wanted, this, &MainWindow::show_view);
  connect(&workspace_, &Workspace::study_wanted, this, &MainWindow::show_study);
  connect(&workspace_, &Workspace::study_changed, this, &MainWindow::follow_study);
  connect(&workspace_, &Workspace::export_wanted, actions_->export_best, &QAction::trigger);
  connect(&workspace_, &Workspace::kernel_wanted, this, [this](const QString& path) {
    show_view("new");
    view_->take_files({path.toStdString()});
  });
  connect(&workspace_, &Workspace::network_wanted, this, [this](const QString& path) {
    show_view("new");
    dynamic_cast<NewStudyView&>(*view_).take_network(path);
  });
  // The list may move to another study by itself, as when a queued one is removed.
  connect(&workspace_.selection(), &Selection::replaced, this, [this] {
    if (study_page_ != nullptr && pages_->currentWidget() == study_page_ &&
        workspace_.selection().study().id != 0 &&
        whole_view_of(workspace_.selection().study()) !=
            (is_whole_view(view_name_.toStdString()) ? view_name_ : "")) {
      show_view(view_for_study());
    }
  });
  connect(&workspace_, &Workspace::trace_wanted, this, [this](const QStringList& names) {
    std::vector<std::filesystem::path> paths;
    for (const QString& name : names) {
      paths.emplace_back(name.toStdString());
    }
    show_timeline().open(paths);
  });
  connect(&workspace_, &Workspace::studies_changed, this, &MainWindow::choose_what_to_show);
  connect(&workspace_, &Workspace::recording_opened, this, [this] {
    show_view(std::exchange(recording_view_name_, "space"));
    apply_asked_filter();
  });
  connect(&workspace_, &Workspace::library_opened, this, [this] {
    opening_ = Setup{};
    notice_->set_text({});
    name_library();
  });
}

MainWindow::~MainWindow() {
  // The views refer to the workspace, which would otherwise go before them.
  disconnect(&workspace_, nullptr, this, nullptr);
  qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
  delete takeCentralWidget();
}

QWidget* MainWindow::make_bar() {
  QPushButton* create = make_button("New study", Button::primary);
  QPushButton* examples = make_button("Examples");
  QPushButton* open = make_button("Open");
  QPushButton* compare = make_button("Compare strategies");
  QPushButton* profile = make_button("Profile a program");
  connect(profile, &QPushButton::clicked, this, [this] { show_view("profile"); });
  QPushButton* library = make_button("Library");
  connect(library, &QPushButton::clicked, this, [this] { show_view("library"); });
  QPushButton* bandwidth = make_button("Bandwidth");
  connect(bandwidth, &QPushButton::clicked, this, [this] { show_view("bandwidth"); });
  connect(compare, &QPushButton::clicked, this, [this] { show_view("compare"); });
  connect(create, &QPushButton::clicked, this, [this] { show_view("new"); });
  connect(examples, &QPushButton::clicked, this, [this] { show_view("start"); });
  connect(open, &QPushButton::clicked, this, &MainWindow::ask_to_open);
  remark_->setAccessibleName("Remark");
  remark_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  QPushButton* device = make_button(QString(), Button::quiet);
  device->setAccessibleName("Show the devices");
  device->setToolTip("The default device. Click to see them all.");
  DeviceList& devices = workspace_.devices();
  const auto name_device = [device, &devices] {
    const measure::DeviceInfo& usual = devices.preferred();
    const QString model =
        device->fontMetrics().elidedText(qs(usual.model), Qt::ElideRight, 280).replace('&', "&&");
    device->setText(qs(usual.name) + ": " + model +
                    (usual.target.gpu ? "" : qs(" · " + count_of(usual.cores, "core"))));
  };
  name_device();
  connect(&devices, &DeviceList::changed, device, name_device);
  connect(device, &QPushButton::clicked, this, [this] { show_view("devices"); });
  if (preferred_device_name() != devices.preferred().name) {
    devices.look();
  }

  QFrame* bar = make_frame("bar");
  QHBoxLayout* row = make_row(bar, 8, 8);
  row->setContentsMargins(12, 6, 16, 10);
  row->addWidget(create);
  row->addWidget(examples);
  row->addWidget(open);
  row->addWidget(library);
  row->addWidget(profile);
  row->addWidget(bandwidth);
  row->addWidget(compare);
  row->addSpacing(8);
  row->addWidget(remark_, 1);
  row->addWidget(device);
  return bar;
}

StudyPage& MainWindow::study_page() {
  if (study_page_ == nullptr) {
    study_page_ = new StudyPage(workspace_, *actions_);
    for (const ViewEntry& entry : views()) {
      if (entry.of_study && !is_whole_view(entry.name)) {
        study_page_->add_tab(entry.name, entry.tab != nullptr ? entry.tab : entry.title);
      }
    }
    pages_->addWidget(study_page_);
  }
  return *study_page_;
}

void MainWindow::show_view(const QString& name) {
  const ViewEntry& entry = find_view(name.toStdString());
  if (name == "bandwidth" && workspace_.selection().study().kind() != store::Kind::sweep) {
    const std::vector<store::Study>& all = workspace_.studies();
    if (const auto newest =
            std::ranges::find(all.rbegin(), all.rend(), store::Kind::sweep, &store::Study::kind);
        newest != all.rend()) {
      workspace_.select_study(newest->id);
    }
  }
  const bool is_whole = is_whole_view(entry.name);
  if (is_whole) {
    select_whole(name);
  } else if (entry.of_study && workspace_.selection().study().has_parts()) {
    show_view(view_for_study());
    Q_EMIT workspace_.remark(QString("Open a %1's study for its %2 view")
                                 .arg(view_name_ == "network" ? "layer" : "tuned size",
                                      entry.tab != nullptr ? entry.tab : entry.title));
    return;
  }
  View*& view = views_[name];
  if (view == nullptr) {
    view = entry.make(workspace_);
    view->setAccessibleName(entry.title);
    if (!entry.of_study) {
      pages_->addWidget(view);
    }
  }
  if (entry.of_study) {
    study_page().show_view(name, view);
    study_view_name_ = is_whole ? study_view_name_ : name;
  }
  pages_->setCurrentWidget(entry.of_study ? static_cast<QWidget*>(study_page_) : view);
  // The list keeps the focus, so that the arrow keys walk through the studies.
  const bool of_study =
      is_whole ? name == whole_view_of(workspace_.selection().study())
               : entry.of_study ||
                     (name == "bandwidth" && workspace_.selection().study().kind() == store::Kind::sweep);
  if (view != view_ && !(of_study && list_->isAncestorOf(focusWidget()))) {
    view->setFocus();
  }
  view_ = view;
  view_name_ = name;
  actions_->set_on_show(of_study);
  list_->set_marking(of_study);
  list_->set_marking_trace(name == "timeline");
}

void MainWindow::select_whole(const QString& view) {
  const auto fits = [&](const store::Study& study) { return view == whole_view_of(study); };
  const std::vector<store::Study>& all = workspace_.studies();
  const auto newest = std::find_if(all.rbegin(), all.rend(), fits);
  if (!fits(workspace_.selection().study()) && newest != all.rend()) {
    const store::Study* home = workspace_.home_study();
    workspace_.select_study(home != nullptr && fits(*home) ? home->id : newest->id);
  }
}

TimelineView& MainWindow::show_timeline() {
  show_view("timeline");
  return dynamic_cast<TimelineView&>(*view_);
}

void MainWindow::show_study(store::StudyId id) {
  workspace_.select_study(id);
  show_view(view_for_study());
  follow_study();
}

QString MainWindow::view_for_study() {
  const store::Study& study = workspace_.selection().study();
  switch (study.kind()) {
  case store::Kind::network:
  case store::Kind::range:
    return whole_view_of(study);
  case store::Kind::sweep:
    return "bandwidth";
  case store::Kind::recording:
  case store::Kind::log:
    return study_view_name_ == "kernel" ? "live" : study_view_name_;
  case store::Kind::generated:
  case store::Kind::user_kernel:
    break;
  }
  return study_view_name_;
}

// A user's kernel that does not build is shown with its errors, once.
void MainWindow::follow_study() {
  const store::Study& study = workspace_.selection().study();
  if (view_name_ == "live" && has_source(study) && study.state == store::State::failed && study.ok == 0 &&
      std::exchange(explained_, study.id) != study.id) {
    show_view("kernel");
    study_view_name_ = "live";
  }
}

void MainWindow::choose_what_to_show() {
  if (!workspace_.listed()) {
    return;
  }
  const store::StudyId newest = newest_study(workspace_.studies());
  if (const std::optional<Setup> asked = std::exchange(opening_, std::nullopt)) {
    workspace_.select_study(asked->study != 0 ? asked->study : newest);
    show_view(!asked->view.empty() ? qs(asked->view) : newest != 0 ? view_for_study() : "start");
    if (asked->view.empty()) {
      follow_study();
    }
    if (find_view(view_name_.toStdString()).of_study && !asked->view.empty() && !asked->files.empty()) {
      recording_view_name_ = view_name_;
    }
    asked_filter_ = asked->filter;
    asked->files.empty() ? apply_asked_filter() : open_files(asked->files);
    Q_EMIT workspace_.comparison_wanted(asked->comparison);
  } else if (workspace_.selection().study().id == 0 && newest > 0) {
    // A library's first study comes to the front, unless the user is filling in a form or reading a trace.
    QStringList{"new", "compare", "profile", "timeline", "library", "studies"}.contains(view_name_)
        ? workspace_.select_study(newest)
        : show_study(newest);
  }
}

void MainWindow::apply_asked_filter() {
  Selection& selection = workspace_.selection();
  try {
    if (!asked_filter_.empty()) {
      selection.set_filter(parse_filter(std::exchange(asked_filter_, {}), selection.study()));
    }
  } catch (const InputError& error) {
    Q_EMIT workspace_.problem(QString("--filter: ") + error.what());
  }
}

bool MainWindow::settled() const {
  return !notice_->isHidden() || (!opening_ && workspace_.loaded() && !view_->busy());
}

QString MainWindow::problem() const {
  return notice_->isHidden() && view_ != nullptr ? view_->problem() : notice_->text();
}

void MainWindow::name_library() {
  const QString path = qs(workspace_.library_path().string());
  setWindowTitle(QFileInfo(path).fileName().replace("[*]", "[*][*]") + " – Ridgeline");
}

void MainWindow::open_files(const std::vector<std::filesystem::path>& paths) {
  notice_->set_text({});
  const bool has_library = std::ranges::any_of(paths, looks_like_library);
  if (paths.size() == 1 && importers::is_network_file(paths.front())) {
    Q_EMIT workspace_.network_wanted(qs(absolute(paths.front()).string()));
  } else if (std::ranges::any_of(paths, importers::is_trace)) {
    show_timeline().open(paths);
  } else if (paths.size() == 1 && !has_library && is_kernel_file(paths.front())) {
    Q_EMIT workspace_.kernel_wanted(qs(absolute(paths.front()).string()));
  } else if (!paths.empty() && (has_library || std::ranges::any_of(paths, importers::is_log) ||
                                view_ == nullptr || !view_->take_files(paths))) {
    workspace_.files().open_files(paths);
  }
}

void MainWindow::ask_to_open() {
  ask_for_files(
      this, "Open",
      "Libraries, networks, kernels, tuning results and traces "
      "(*.db *.onnx *.tflite *.log *.csv *.json *.gz *.cu *.cl *.c *.cc *.cpp *.trace *.sqlite *.nsys-rep)",
      [this](const auto& paths) { open_files(paths); });
}

void MainWindow::focus_search() {
  list_->focus_search();
}

void MainWindow::focus_filter() {
  if (view_ != nullptr && view_->focus_search()) {
    return;
  }
  show_view(study_view_name_);
  study_page().focus_filter();
}

bool MainWindow::focusNextPrevChild(bool next) {
  QWidget* stop = next_tab_stop(*centralWidget(), focusWidget(), next);
  if (stop == nullptr) {
    return QMainWindow::focusNextPrevChild(next);
  }
  setAttribute(Qt::WA_KeyboardFocusChange);
  stop->setFocus(next ? Qt::TabFocusReason : Qt::BacktabFocusReason);
  return true;
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QSettings settings;
  settings.setValue("layout/window", saveGeometry());
  settings.setValue("layout/side", splitter_->saveState());
  if (study_page_ != nullptr) {
    study_page_->save_layout(settings);
  }
  event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!dragged_files(*event).empty()) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
  }
}

void MainWindow::dropEvent(QDropEvent* event) {
  event->setDropAction(Qt::CopyAction);
  event->accept();
  open_files(dragged_files(*event));
}

} // namespace ridgeline::widgets
