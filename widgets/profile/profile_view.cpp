#include "widgets/profile/profile_view.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/device/backend/cuda/sensors.h"
#include "core/profiler/capture/profile.h"
#include "core/profiler/importers/traces.h"
#include "widgets/state/data_folder.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QDateTime>
#include <QDir>
#include <QPlainTextEdit>
#include <QSettings>

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace ridgeline::widgets {
namespace {

constexpr off_t max_output_bytes = 64 << 10; // On show: the last so many.

std::optional<double> seconds_in(const QLineEdit& edit) {
  const std::string text = edit.text().trimmed().toStdString();
  const std::optional<double> time_s = parse_real(text);
  if (!text.empty() && !(time_s >= 0 && time_s < 1e9)) {
    throw InputError(edit.accessibleName().toStdString() + " is a number of seconds, not '" + text + "'");
  }
  return time_s;
}

std::filesystem::path new_trace_path(const std::filesystem::path& program) {
  const std::string stem =
      program.filename().string() + QDateTime::currentDateTime().toString("-yyyyMMdd-HHmmss").toStdString();
  std::filesystem::path path = data_folder("traces") / (stem + ".trace");
  std::error_code ignored;
  for (int copy = 2; exists(path, ignored); ++copy) {
    path.replace_filename(stem + "-" + std::to_string(copy) + ".trace");
  }
  return path;
}

} // namespace

// Shared with the capturing thread. The output goes to a file, so the program never waits for the window.
struct ProfileView::Run {
  TemporaryFolder folder;
  Descriptor output{
      ::open((folder.path() / "output").c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
  std::atomic<int> signal = 0;
  bool stopped = false;
  off_t shown_bytes = 0;
};

ProfileView::ProfileView(Workspace& workspace)
    : workspace_(workspace), command_(make_edit("Command", QSettings().value("profile/command").toString(),
                                                "python train.py --epochs 1")),
      delay_(make_edit("Delay", {}, "0")), duration_(make_edit("Duration", {}, "Until it ends")),
      range_(make_edit("NVTX range", {}, "Everything")), start_(make_button("Start", Button::primary)),
      stop_(make_button("Stop")), open_(make_button("Open its trace")), failure_(new Notice(false)),
      output_(make_code_box("Output", true)) {
  command_->setFont(font_for(Text::code));
  output_->setPlaceholderText("The program's output appears here.");
  stop_->hide();
  open_->hide();
  QHBoxLayout* fields = make_row(nullptr, 0, 16);
  fields->addWidget(make_field("Delay, in seconds", delay_, "Seconds before recording starts"), 1);
  fields->addWidget(make_field("Duration, in seconds", duration_, "Seconds to record; the program runs on"),
                    1);
  fields->addWidget(make_field("NVTX range", range_, "Keep only what overlaps a range of this name"), 1);
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(
      make_paragraph("It runs unchanged, with your rights. Its NVTX ranges, CPU use and memory are "
                     "recorded, and with NVIDIA's driver its GPU activity.",
                     Text::caption),
      1);
  for (QPushButton* button : {open_, stop_, start_}) {
    button->setMinimumWidth(88);
    buttons->addWidget(button);
  }
  QFrame* form = make_frame();
  QVBoxLayout* inside = make_column(form, 16, 16);
  inside->addWidget(
      make_field("Command", command_, "No shell reads it. It starts in " + QDir::currentPath()));
  inside->addLayout(fields);
  inside->addWidget(failure_);
  inside->addLayout(buttons);
  QVBoxLayout* column = make_column(this, 16, 16);
  column->addWidget(make_label("Profile a program", Text::title));
  column->addWidget(form);
  column->addWidget(output_, 1);
  setMaximumWidth(1280);
  setFocusProxy(command_);

  connect(start_, &QPushButton::clicked, this, [this] {
    QSettings().setValue("profile/command", command_->text());
    start(true);
  });
  connect(&workspace, &Workspace::profile_wanted, this, &ProfileView::take_order);
  connect(stop_, &QPushButton::clicked, this, &ProfileView::stop);
  connect(open_, &QPushButton::clicked, this, [this] { Q_EMIT workspace_.trace_wanted({trace_path_}); });
  connect(command_, &QLineEdit::returnPressed, start_, &QPushButton::click);
  connect(&timer_, &QTimer::timeout, this, &ProfileView::read_output);
}

ProfileView::~ProfileView() {
  if (run_) {
    run_->signal = SIGKILL;
  }
}

capture::Options ProfileView::read_options() const {
  capture::Options options{.command = shell_split(command_->text().toStdString()),
                           .delay_s = seconds_in(*delay_).value_or(0),
                           .duration_s = seconds_in(*duration_)};
  if (options.command.empty()) {
    throw InputError("type the command to profile, such as: python train.py");
  }
  if (!range_->text().isEmpty()) {
    options.range = range_->text().toStdString();
  }
  return options;
}

void ProfileView::take_order(const QString& command, bool opens_trace) {
  if (run_) {
    failure_->set_text("This program is still being profiled. Stop it, or wait for its end, and ask again.");
    return;
  }
  command_->setText(command);
  for (QLineEdit* limit : {delay_, duration_, range_}) {
    limit->clear();
  }
  start(opens_trace);
}

void ProfileView::start(bool opens_trace) {
  open_->hide();
  capture::Options options;
  std::filesystem::path path;
  try {
    options = read_options();
    path = new_trace_path(options.command.front());
    run_ = std::make_shared<Run>();
  } catch (const std::exception& error) {
    failure_->set_text(sentence(error.what()));
    return;
  }
  options.output = run_->output.get();
  failure_->set_text({});
  output_->clear();
  start_->setEnabled(false);
  stop_->setText("Stop");
  stop_->show();
  timer_.start(250);
  job_.run(
      [options, path, run = run_] {
        const capture::Profile profile = capture::profile(
            options, {.signal = [&] { return run->signal.exchange(0); }, .counters = cuda::gpu_counters()});
        importers::write_native(profile.trace, path);
        return profile.status;
      },
      [this, path, opens_trace, program = options.command.front()](int status) {
        const bool fine = status == 0 || run_->stopped;
        end(fine ? QString()
                 : qs(program + " " + describe_end(status) + ". What it did until then is in its trace."));
        trace_path_ = qs(path.string());
        open_->show();
        if (fine && opens_trace && isVisible()) {
          open_->click();
        }
      },
      [this](const std::string& message) { end(sentence(message)); });
}

void ProfileView::stop() {
  run_->signal = std::exchange(run_->stopped, true) ? SIGKILL : SIGTERM;
  stop_->setText("Kill");
}

void ProfileView::end(const QString& failure) {
  read_output();
  timer_.stop();
  run_.reset();
  failure_->set_text(failure);
  start_->setEnabled(true);
  stop_->hide();
}

void ProfileView::read_output() {
  const off_t size = lseek(run_->output.get(), 0, SEEK_END);
  if (size > 0 && std::exchange(run_->shown_bytes, size) != size) {
    QByteArray tail(std::min(size, max_output_bytes), '\0');
    tail.resize(
        std::max<ssize_t>(pread(run_->output.get(), tail.data(), tail.size(), size - tail.size()), 0));
    output_->setPlainText(QString::fromUtf8(tail));
    output_->moveCursor(QTextCursor::End);
  }
}

} // namespace ridgeline::widgets
