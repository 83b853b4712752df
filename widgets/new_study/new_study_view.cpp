#include "widgets/new_study/new_study_view.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/measure/problem.h"
#include "core/task/user_kernel/kernel.h"
#include "core/task/user_kernel/kernel_file.h"
#include "core/tuner/study/objective.h"
#include "core/tuner/study/range/range_loop.h"
#include "core/tuner/study/recorded.h"
#include "widgets/new_study/kernel_form.h"
#include "widgets/new_study/network_form.h"
#include "widgets/new_study/recorded_form.h"
#include "widgets/new_study/search_form.h"
#include "widgets/new_study/task_form.h"
#include "widgets/state/device_list.h"
#include "widgets/state/study_facts.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QShortcut>

namespace ridgeline::widgets {
namespace {

std::string describe_tensors(const tensor::Program& program) {
  std::vector<std::string> lines;
  for (const int position : program.arguments()) {
    const tensor::Tensor& argument = program.tensors[position];
    std::vector<std::string> extents;
    for (const std::int64_t extent : argument.shape) {
      const int size = argument.sizes.empty() ? -1 : argument.sizes[extents.size()];
      extents.push_back(size < 0 ? std::to_string(extent) : program.sizes[size].name);
    }
    const char* role = argument.role == tensor::Role::output ? "output"
                       : argument.constant                   ? "constant"
                                                             : "input";
    lines.push_back(argument.name + (extents.empty() ? "" : " " + join(extents, "×")) + " · " + role +
                    (argument.sizes.empty() ? " · " : " · up to ") +
                    format_bytes(static_cast<double>(argument.bytes())));
  }
  const double flops = program.flops();
  lines.push_back((program.sizes.empty() ? "" : "Up to ") +
                  (flops < 1e6   ? format_count(static_cast<std::int64_t>(flops)) + " FLOP"
                   : flops < 1e9 ? format_number(flops * 1e-6) + " MFLOP"
                                 : format_number(flops * 1e-9) + " GFLOP") +
                  " a call");
  return join(lines, "\n");
}

std::string describe_arguments(const SourceKernel& kernel) {
  constexpr std::array roles{"input", "output", "constant"};
  std::vector<std::string> lines{kernel.call.name + " · " + to_string(kernel.language)};
  bool from_files = true;
  for (const Buffer& buffer : kernel.test_data.buffers) {
    lines.push_back(buffer.name + " · " + to_string(buffer.type) + " " +
                    roles.at(static_cast<std::size_t>(buffer.role)) + " · " +
                    format_bytes(static_cast<double>(buffer.bytes())));
    from_files = from_files && (buffer.role != Buffer::Role::output || !buffer.expected.path.empty());
  }
  lines.push_back("Checked against " + (from_files         ? "the expected values"
                                        : kernel.reference ? kernel.reference->name
                                                           : "the default config"));
  return join(lines, "\n");
}

std::vector<std::string> objectives_for(const Task& task, const DeviceList& devices) {
  std::vector<std::string> names{"time"};
  if (std::ranges::any_of(devices.survey().devices, &measure::DeviceInfo::has_energy)) {
    names.emplace_back("energy");
  }
  for (const Metric& metric : task.kernel() ? task.kernel()->metrics : std::vector<Metric>()) {
    names.insert(names.end(), {metric.name, "max:" + metric.name});
  }
  return names;
}

std::string describe_recording(const Recording& recording) {
  std::vector<std::string> lines{
      recording.kernel, "Times recorded" + (recording.device.empty() ? "" : " on " + recording.device),
      recording.best() != nullptr ? "The optimum is " + format_time(recording.best()->time_s)
                                  : "Every config failed"};
  std::erase(lines, "");
  return join(lines, "\n");
}

std::string describe(const Task& task) {
  return task.visit([](const tensor::Program& program) { return describe_tensors(program); },
                    [](const SourceKernel& kernel) { return describe_arguments(kernel); },
                    [](const Recording& recording) { return describe_recording(recording); });
}

} // namespace

NewStudyView::NewStudyView(Workspace& workspace)
    : workspace_(workspace), task_(new TaskForm([this] { refresh(); })),
      search_(new SearchForm([this] { refresh(); })), title_(make_paragraph({}, Text::heading, Tone::plain)),
      tensors_(make_paragraph({}, Text::caption)), size_(make_elided(Text::figure, Tone::accent)),
      size_caption_(make_label({}, Text::caption, Tone::muted)), refusal_(new Notice(false)),
      command_(make_code_box("Command line", true)), copy_(make_button("Copy", Button::quiet)),
      queue_(make_button("Add to queue")), start_(make_button("Start", Button::primary)) {
  auto* forms = new QWidget;
  QVBoxLayout* left = make_column(forms, 0, 8);
  left->addWidget(task_);
  left->addWidget(search_);
  left->addStretch();
  QHBoxLayout* row = make_row(nullptr, 0, 8);
  row->addWidget(make_scroller(forms), 1);
  row->addWidget(make_summary(), 0, Qt::AlignTop);
  QVBoxLayout* column = make_column(this, 16, 16);
  column->addWidget(make_label("New study", Text::title));
  column->addLayout(row, 1);
  setMaximumWidth(1280);

  connect(copy_, &QPushButton::clicked, this, [this] {
    QGuiApplication::clipboard()->setText(command_->toPlainText());
    Q_EMIT workspace_.remark("Copied the command line");
  });
  connect(start_, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.study_wanted(start()); });
  connect(queue_, &QPushButton::clicked, this, [this] {
    start();
    Q_EMIT workspace_.remark("Queued " + title_->text());
  });
  connect(new QShortcut(QKeySequence("Ctrl+Return"), this), &QShortcut::activated, start_,
          &QPushButton::click);
  connect(&workspace, &Workspace::library_opened, this, &NewStudyView::refresh);
  connect(&workspace, &Workspace::draft_wanted, this, [this](const Task& task) { task_->fill(task); });
  connect(&workspace, &Workspace::replay_wanted, this,
          [this](const QString& path) { task_->fill_recorded(path); });
  connect(&workspace.devices(), &DeviceList::changed, this, [this] {
    sized_.clear();
    refresh();
  });
  workspace.devices().look();
  refresh();
}

bool NewStudyView::busy() const {
  return sizing_.busy() || workspace_.devices().busy() ||
         (task_->kernel() != nullptr && task_->kernel()->busy()) ||
         (task_->network() != nullptr && task_->network()->busy()) ||
         (task_->recorded() != nullptr && task_->recorded()->busy());
}

bool NewStudyView::take_files(const std::vector<std::filesystem::path>& paths) {
  if (paths.size() == 1) {
    const QString path = qs(paths.front().string());
    is_kernel_file(paths.front()) ? task_->fill_kernel(path) : task_->fill_recorded(path);
  }
  return paths.size() == 1;
}

void NewStudyView::take_network(const QString& path) {
  task_->fill_network(path);
}

QString NewStudyView::problem() const {
  return task_->recorded() != nullptr ? task_->recorded()->problem() : QString();
}

QWidget* NewStudyView::make_summary() {
  QFrame* panel = make_frame();
  panel->setFixedWidth(320);
  size_->setAccessibleName("Size of the space");
  copy_->setAccessibleName("Copy the command line");
  start_->setToolTip("Ctrl+Enter");
  queue_->setToolTip("Studies run one at a time. Queue this one and stay here to set up the next.");
  command_->setMaximumHeight(104);
  command_->setMinimumHeight(56);

  QVBoxLayout* size = make_column(nullptr, 0, 0);
  size->addWidget(size_);
  size->addWidget(size_caption_);
  QHBoxLayout* command = make_row(nullptr, 0, 8);
  command->addWidget(make_label("Command line", Text::section, Tone::muted), 1);
  command->addWidget(copy_);
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(queue_, 1);
  buttons->addWidget(start_, 1);
  QVBoxLayout* column = make_column(panel, 16, 8);
  column->addWidget(title_);
  column->addWidget(tensors_);
  column->addSpacing(8);
  column->addLayout(size);
  column->addWidget(refusal_);
  column->addSpacing(8);
  column->addLayout(command);
  column->addWidget(command_);
  column->addSpacing(8);
  column->addLayout(buttons);

  return panel;
}

void NewStudyView::refresh() {
  const RecordedForm* recorded = task_->recorded();
  const NetworkForm* whole = task_->network();
  std::optional<study::StudyPlan> subject;
  if (const std::optional<Task> task = task_->read()) {
    subject = {.task = *task};
    tensors_->setText(qs(describe(*task)));
    search_->set_cpus(workspace_.devices().cpus());
    search_->offer(workspace_.devices().fit_for(*task), objectives_for(*task, workspace_.devices()));
  } else if (recorded != nullptr && recorded->recording()) {
    subject = study::replay_plan(recorded->recording());
    tensors_->setText(qs(describe(subject->task)));
  } else if (whole != nullptr && whole->reading()) {
    subject = {.task = {.title = whole->reading()->model.path.stem().string()}};
    tensors_->setText(qs(whole->reading()->summary));
    search_->offer(workspace_.devices().fit_for({}), {"time"});
  } else if (whole != nullptr) {
    tensors_->setText(whole->busy() ? "Reading the file…"
                                    : "Choose a network's file, and fix any error, to go on.");
  } else if (const KernelForm* kernel = task_->kernel()) {
    tensors_->setText(kernel->busy() ? "Reading the file…"
                                     : "Choose a kernel's file, and fix any error in it, to go on.");
  } else {
    tensors_->setText(recorded == nullptr ? "Fix the error in the form to go on."
                      : recorded->busy()  ? "Reading the file…"
                                          : "Choose a file to go on.");
  }
  title_->setText(subject ? qs(subject->task.title) : "No task yet");
  search_->set_replay(recorded != nullptr);
  search_->set_usual_time(whole != nullptr ? network::default_time_s : study::default_time_s);
  plan_ = search_->read();
  network_.reset();
  if (subject && plan_) {
    plan_->task = subject->task;
    plan_->device = subject->task.recording() ? subject->device : plan_->device;
    const std::filesystem::path& library = workspace_.library_path();
    const std::string db =
        library == store::default_library_path() ? "" : " --db " + shell_quote(library.string());
    if (whole != nullptr) {
      network_ = {whole->reading()->model, whole->settings(), *std::exchange(plan_, std::nullopt)};
    }
    command_->setPlainText(
        qs((network_ ? network::command_line(*network_) : study::command_line(*plan_)) + db));
  } else {
    plan_.reset();
    command_->clear();
  }
  size_space();
  show_buttons();
}

store::StudyId NewStudyView::start() {
  return network_ ? workspace_.control().start_network(*network_) : workspace_.control().start(*plan_);
}

void NewStudyView::size_space() {
  if (const NetworkForm* whole = task_->network()) {
    sized_.clear();
    sizing_.cancel();
    refusal_->set_text({});
    size_->setText(whole->reading() ? qs(format_count(std::ssize(whole->reading()->tasks))) : "–");
    size_caption_->setText("distinct tasks");
    return;
  }
  const std::string subject =
      plan_ ? plan_->task.text + plan_->device + std::to_string(plan_->threads) + plan_->objective : "none";
  if (std::exchange(sized_, subject) == subject) {
    return;
  }
  refusal_->set_text({});
  size_->setText(plan_ ? "…" : "–");
  size_caption_->setText("configs");
  if (!plan_) {
    sizing_.cancel();
    return;
  }
  sizing_.run(
      [plan = *plan_] {
        study::check_range_plan(plan);
        const measure::Problem problem = study::problem_of(plan);
        // It refuses a metric or an objective that the device cannot give.
        static_cast<void>(
            study::Objective(plan.objective, plan.task, problem.space.knobs(), study::device_of(plan)));
        return std::pair(problem.space.size(), std::ssize(problem.space.knobs()));
      },
      [this](const auto& found) {
        const auto& [space, knobs] = found;
        size_->setText(qs(describe_size(space)).remove("about "));
        size_caption_->setText(
            qs("configs of " + count_of(knobs, "knob") + (space.exact ? "" : ", estimated")));
      },
      [this](const std::string& message) {
        size_->setText("–");
        refusal_->set_text(sentence(message));
        show_buttons();
      });
}

void NewStudyView::show_buttons() {
  for (QPushButton* button : {copy_, queue_, start_}) {
    button->setEnabled((plan_ || network_) && refusal_->isHidden());
  }
}

} // namespace ridgeline::widgets
