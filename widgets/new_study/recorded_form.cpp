#include "widgets/new_study/recorded_form.h"

#include "core/library/importers/recording.h"
#include "widgets/theme/controls.h"
#include "widgets/theme/file_choice.h"

#include <QDir>

namespace ridgeline::widgets {

RecordedForm::RecordedForm(std::function<void()> changed)
    : changed_(std::move(changed)), path_(make_edit("Recorded file", {}, "type its path, or drop it here")),
      error_(make_paragraph({}, Text::body, Tone::bad)) {
  error_->setAccessibleName("File error");
  // The window takes the drop, and gives the path rather than its URL.
  path_->setAcceptDrops(false);
  QPushButton* browse = make_button("Browse…");
  QHBoxLayout* row = make_row(nullptr, 0, 8);
  row->addWidget(make_field("File", path_), 1);
  row->addWidget(browse, 0, Qt::AlignBottom);
  QVBoxLayout* column = make_column(this, 0, 12);
  column->addWidget(make_paragraph("A Kernel Tuner cache or a T4 file. A trial gets its recorded time, "
                                   "and the strategy sees only its own trials."));
  column->addLayout(row);
  column->addWidget(error_);
  error_->hide();

  connect(path_, &QLineEdit::textChanged, this, &RecordedForm::read);
  connect(browse, &QPushButton::clicked, this, [this] {
    ask_for_files(this, "Choose a recorded space", recorded_kinds,
                  [this](const auto& paths) { set_path(qs(paths.front().string())); });
  });
}

void RecordedForm::set_path(const QString& path) {
  path == path_->text() ? read() : path_->setText(path);
}

QString RecordedForm::problem() const {
  return error_->text();
}

void RecordedForm::read() {
  const QString path = path_->text().trimmed();
  recording_.reset();
  reading_.cancel();
  show_text(error_, {});
  if (!path.isEmpty()) {
    reading_.run(
        [file = (path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path).toStdString()] {
          return importers::read_recording(file);
        },
        [this](const std::shared_ptr<const Recording>& recording) {
          recording_ = recording;
          changed_();
        },
        [this](const std::string& message) {
          show_text(error_, sentence(message));
          changed_();
        });
  }
  changed_();
}

} // namespace ridgeline::widgets
