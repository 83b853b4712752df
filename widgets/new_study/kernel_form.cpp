#include "widgets/new_study/kernel_form.h"

#include "core/base/text.h"
#include "core/task/user_kernel/description.h"
#include "widgets/source/source_box.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"

#include <QDir>

namespace ridgeline::widgets {

struct KernelForm::Reading {
  std::optional<Task> task;
  std::string error;
  std::string path; // Of the text on show.
  std::string text;
};

KernelForm::KernelForm(std::function<void()> changed)
    : changed_(std::move(changed)), path_(make_edit("Kernel file", {}, "type its path, or drop it here")),
      constants_(make_edit("Constants", {}, "name=value")), error_(make_paragraph({}, Text::body, Tone::bad)),
      source_(new SourceBox("Source")) {
  error_->setAccessibleName("Kernel error");
  // The window takes the drop, and gives the path rather than its URL.
  path_->setAcceptDrops(false);
  source_->setFixedHeight(280);
  QPushButton* browse = make_button("Browse…");
  QHBoxLayout* row = make_row(nullptr, 0, 8);
  row->addWidget(make_field("File", path_), 2);
  row->addWidget(browse, 0, Qt::AlignBottom);
  row->addWidget(make_field("Constants", constants_, "New values for the description's constants."), 1);
  QVBoxLayout* column = make_column(this, 0, 12);
  column->addWidget(
      make_paragraph("A CUDA, OpenCL, C or C++ source that describes itself in comments, or a T1 "
                     "file. Nothing is built or run until you start the study."));
  column->addLayout(row);
  column->addWidget(error_);
  column->addWidget(source_);
  error_->hide();
  source_->hide();

  settling_.setSingleShot(true);
  connect(&settling_, &QTimer::timeout, this, &KernelForm::read);
  connect(&watcher_, &QFileSystemWatcher::fileChanged, this, [this] { settling_.start(200); });
  connect(path_, &QLineEdit::textChanged, this, &KernelForm::read);
  connect(constants_, &QLineEdit::textChanged, this, &KernelForm::read);
  connect(browse, &QPushButton::clicked, this, [this] {
    ask_for_files(this, "Choose a kernel", "Kernels and T1 files (*.cu *.cl *.c *.cc *.cpp *.json)",
                  [this](const auto& paths) { set_path(qs(paths.front().string())); });
  });
}

void KernelForm::set_path(const QString& path) {
  constants_->clear();
  path == path_->text() ? read() : path_->setText(path);
}

void KernelForm::read() {
  const QString path = path_->text().trimmed();
  task_.reset();
  reading_.cancel();
  if (path.isEmpty()) {
    take({});
    return;
  }
  reading_.run(
      [file = QDir()
                  .absoluteFilePath(path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path)
                  .toStdString(),
       constants = constants_->text().toStdString()]() -> Reading {
        try {
          const Task task = parse_task_text(shell_quote(file) + " " + constants);
          return {task, "", task.kernel()->path, task.kernel()->source};
        } catch (const InputError& error) {
          std::error_code ignored;
          return {std::nullopt, error.what(), std::filesystem::canonical(file, ignored).string(),
                  std::filesystem::is_regular_file(file, ignored) ? read_source(file) : ""};
        }
      },
      [this](const Reading& reading) { take(reading); },
      [this](const std::string& message) { take({.error = message}); });
  changed_();
}

void KernelForm::take(const Reading& reading) {
  task_ = reading.task;
  const std::string name = std::filesystem::path(reading.path).filename().string();
  const bool named = !reading.path.empty() && reading.error.starts_with(reading.path);
  show_text(error_, named ? qs(name + reading.error.substr(reading.path.size())) : sentence(reading.error));
  source_->setHidden(reading.text.empty());
  source_->show_source(reading.text, notes_in(reading.error, reading.path));
  if (task_) {
    QStringList constants;
    for (const auto& [constant, datum] : task_->kernel()->constants) {
      const auto* whole = std::get_if<std::int64_t>(&datum.held);
      constants << qs(constant + "=" + (whole != nullptr ? std::to_string(*whole) : "…"));
    }
    constants_->setPlaceholderText(constants.isEmpty() ? "it has none" : constants.join(' '));
  }
  if (!watcher_.files().isEmpty()) {
    watcher_.removePaths(watcher_.files());
  }
  if (!reading.path.empty()) {
    QStringList files{qs(reading.path), task_ ? qs(shell_split(task_->text).front()) : qs(reading.path)};
    files.removeDuplicates();
    watcher_.addPaths(files);
  }
  changed_();
}

} // namespace ridgeline::widgets
