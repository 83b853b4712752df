#include "widgets/export/export_dialog.h"

#include "core/base/files/outputs.h"
#include "core/base/units.h"
#include "core/tuner/study/sweep.h"
#include "widgets/export/usage.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/controls.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QGridLayout>
#include <QPlainTextEdit>
#include <QProgressBar>
#include <QRadioButton>
#include <QSettings>

namespace ridgeline::widgets {

ExportDialog::ExportDialog(Workspace& workspace, QWidget* parent)
    : QDialog(parent), workspace_(workspace), formats_(exporting::formats()),
      folder_(QSettings().value("export/folder", QDir::homePath()).toString()),
      subject_(make_elided(Text::body, Tone::muted)), choices_(new QButtonGroup(this)),
      name_(make_edit("Name")), path_(make_edit("Save to")),
      accuracy_(make_combo("Accuracy of the export", {"default", "fast"})),
      replacing_(make_elided(Text::caption, Tone::muted)),
      force_(new QCheckBox("Also replace files that Ridgeline did not write")),
      written_(make_paragraph({}, Text::body, Tone::good)),
      warning_(make_paragraph({}, Text::body, Tone::bad)), usage_(make_code_box("How to use it", true)),
      form_(make_form()), result_(make_result()), error_(new Notice(false)), progress_(new QProgressBar),
      back_(make_button("Export another")), close_(make_button("Close")),
      export_(make_button("Export", Button::primary)) {
  setWindowTitle("Export");
  progress_->setAccessibleName("Exporting");
  progress_->setRange(0, 0);
  progress_->setTextVisible(false);
  export_->setAccessibleName("Write the export");
  export_->setDefault(true);

  QVBoxLayout* titles = make_column(nullptr, 0, 4);
  titles->addWidget(make_label("Export", Text::title));
  titles->addWidget(subject_);
  QHBoxLayout* buttons = make_row(nullptr, 0, 8);
  buttons->addWidget(progress_, 1);
  buttons->addStretch();
  buttons->addWidget(back_);
  buttons->addWidget(close_);
  buttons->addWidget(export_);
  QVBoxLayout* column = make_column(this, 24, 16);
  column->addLayout(titles);
  column->addWidget(form_, 1);
  column->addWidget(result_, 1);
  column->addWidget(error_);
  column->addLayout(buttons);
  setMinimumWidth(680);

  connect(export_, &QPushButton::clicked, this, &ExportDialog::start);
  connect(close_, &QPushButton::clicked, this, &QDialog::reject);
  connect(back_, &QPushButton::clicked, this, [this] { show_stage(false, false); });
}

QWidget* ExportDialog::make_form() {
  auto* list = new QGridLayout;
  list->setHorizontalSpacing(24);
  list->setVerticalSpacing(0);
  list->setColumnStretch(1, 1);
  for (int row = 0; row < std::ssize(formats_); ++row) {
    auto* choice = new QRadioButton(qs(formats_[row].name));
    choice->setAccessibleDescription(qs(formats_[row].summary));
    choice->setChecked(row == 0);
    choice->setMinimumHeight(30);
    choices_->addButton(choice, row);
    list->addWidget(choice, row, 0);
    list->addWidget(summaries_.emplace_back(make_paragraph(sentence(formats_[row].summary))), row, 1);
  }
  QPushButton* choose = make_button("Browse…");
  name_->setFixedWidth(128);
  QHBoxLayout* where = make_row(nullptr, 0, 8);
  where->addWidget(make_field("Name", name_, "A library's C functions start with this."));
  accuracy_->setFixedWidth(96);
  where->addWidget(make_field("Accuracy", accuracy_, "fast drops the guards of Strassen and Winograd."));
  where->addWidget(make_field("Save to", path_), 1);
  where->addWidget(choose, 0, Qt::AlignBottom);

  auto* form = new QWidget;
  QVBoxLayout* column = make_column(form, 0, 4);
  column->addSpacing(4);
  column->addLayout(list);
  column->addSpacing(16);
  column->addLayout(where);
  QHBoxLayout* existing = make_row(nullptr, 0, 8);
  existing->addWidget(replacing_, 1);
  existing->addWidget(force_);
  QSizePolicy keeps_room = force_->sizePolicy();
  keeps_room.setRetainSizeWhenHidden(true);
  force_->setSizePolicy(keeps_room);
  column->addSpacing(4);
  column->addLayout(existing);
  column->addStretch();

  connect(choices_, &QButtonGroup::idClicked, this, &ExportDialog::suggest_path);
  connect(name_, &QLineEdit::textChanged, this, &ExportDialog::suggest_path);
  connect(path_, &QLineEdit::textChanged, this, &ExportDialog::warn_of_replacing);
  connect(path_, &QLineEdit::textEdited, this, [this] { folder_ = QFileInfo(full_path()).path(); });
  connect(choose, &QPushButton::clicked, this, &ExportDialog::browse);
  return form;
}

QWidget* ExportDialog::make_result() {
  auto* result = new QWidget;
  written_->setAccessibleName("Files written");
  warning_->setAccessibleName("Export warning");
  usage_->setLineWrapMode(QPlainTextEdit::NoWrap);
  usage_->setMinimumHeight(208);
  QVBoxLayout* column = make_column(result, 0, 12);
  column->addWidget(written_, 0, Qt::AlignTop);
  column->addWidget(warning_);
  column->addWidget(usage_, 1);
  return result;
}

void ExportDialog::open_for(std::optional<std::int64_t> trial) {
  if (!job_.busy()) {
    study_ = workspace_.selection().study();
    trial_ = trial;
    subject_->setText(qs(study_.title + " · " +
                         (trial                 ? "trial " + format_count(*trial)
                          : study_.recorded     ? "recorded times"
                          : study_.is_network() ? "the whole network"
                          : study_.is_range()   ? "the kernels for the whole range"
                                                : "the best kernel")));
    name_->setText(qs(exporting::default_name(study_)));
    accuracy_->setCurrentText(qs(study_.accuracy));
    // Only generated kernels for a CPU have guards.
    accuracy_->parentWidget()->setHidden(study_.recorded || study_.target.gpu || study_.is_range() ||
                                         !study_.kernel.empty());
    const std::vector<exporting::Format> suited = exporting::formats_for(study_);
    const bool keeps = std::exchange(shown_, study_.id) == study_.id &&
                       std::ranges::count(suited, format().name, &exporting::Format::name) > 0;
    for (int row = 0; row < std::ssize(formats_); ++row) {
      const bool suits = std::ranges::count(suited, formats_[row].name, &exporting::Format::name) > 0;
      choices_->button(row)->setVisible(suits);
      summaries_[row]->setVisible(suits);
      if (!keeps &&
          formats_[row].name == (study_.kind() == store::Kind::sweep ? "csv" : suited.front().name)) {
        choices_->button(row)->setChecked(true);
      }
    }
    suggest_path();
    show_stage(false, false);
  }
  open();
}

const exporting::Format& ExportDialog::format() const {
  return formats_.at(choices_->checkedId());
}

QString ExportDialog::full_path() const {
  const QString path = path_->text().trimmed();
  return QDir::cleanPath(
      QDir().absoluteFilePath(path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path));
}

void ExportDialog::suggest_path() {
  path_->setText(QDir(folder_).filePath(name_->text().trimmed() + qs(format().extension)));
  warn_of_replacing();
}

void ExportDialog::warn_of_replacing() {
  const bool exists = QFileInfo::exists(full_path());
  replacing_->setText(exists ? "That path exists. An earlier export there will be replaced." : "");
  // Consent holds for one export to one path.
  force_->setChecked(false);
  force_->setVisible(exists);
}

void ExportDialog::browse() {
  const bool folder = format().extension.empty();
  auto* dialog = new QFileDialog(this, "Export to", folder ? folder_ : full_path());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(folder ? QFileDialog::Directory : QFileDialog::AnyFile);
  dialog->setAcceptMode(folder ? QFileDialog::AcceptOpen : QFileDialog::AcceptSave);
  dialog->setOption(QFileDialog::DontConfirmOverwrite);
  connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
    path_->setText(path);
    folder_ = QFileInfo(path).path();
  });
  dialog->open();
}

void ExportDialog::start() {
  if (path_->text().trimmed().isEmpty()) {
    error_->set_text("Say where to save it.");
    return;
  }
  const QString name = name_->text().trimmed();
  const exporting::Order order{.study = study_.id,
                               .format = format().name,
                               .path = full_path().toStdString(),
                               .name = name.isEmpty() ? exporting::default_name(study_) : name.toStdString(),
                               .trial = trial_,
                               .force = force_->isChecked(),
                               .accuracy = accuracy_named(accuracy_->currentText().toStdString())};
  show_stage(true, false);
  job_.run(
      [order, path = workspace_.library_path(), study = study_] {
        store::Library library(path);
        std::string warning;
        exporting::Order heeded = order;
        heeded.warning = [&warning](const std::string& text) { warning = text; };
        try {
          const auto files = exporting::export_study(library, heeded);
          return std::tuple(files, describe_usage(order, study), warning);
        } catch (const ForeignFileError& error) {
          throw InputError(
              "nothing was exported: " + error.path.string() +
              " exists, and Ridgeline did not write it. Choose another path, or tick the box to replace it.");
        }
      },
      [this, order](const auto& done) {
        const auto& [files, usage, warning] = done;
        QStringList names;
        for (const std::filesystem::path& file : files) {
          names << qs(file.filename().string());
        }
        const QString place = qs(order.path.string());
        written_->setText(names.size() == 1 ? "Wrote " + place
                                            : "Wrote " + names.join(", ") + " in " + place);
        usage_->setPlainText(qs(usage));
        usage_->setHidden(usage.empty());
        // A large network's list of layers can run to pages.
        show_text(warning_, fontMetrics().elidedText(sentence(warning), Qt::ElideRight, 3 * minimumWidth()));
        QSettings().setValue("export/folder", QFileInfo(place).path());
        show_stage(false, true);
        Q_EMIT workspace_.remark("Exported to " + place);
      },
      [this](const std::string& message) {
        show_stage(false, false);
        isVisible() ? error_->set_text(sentence(message)) : Q_EMIT workspace_.problem(qs(message));
      });
}

void ExportDialog::show_stage(bool working, bool done) {
  error_->set_text({});
  form_->setHidden(done);
  form_->setEnabled(!working);
  result_->setHidden(!done);
  progress_->setHidden(!working);
  back_->setHidden(!done);
  export_->setHidden(done);
  export_->setEnabled(!working);
  warn_of_replacing();
  layout()->activate();
  resize(width(), layout()->totalHeightForWidth(width()));
  (done || working ? close_ : export_)->setFocus();
}

} // namespace ridgeline::widgets
