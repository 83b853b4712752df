#include "widgets/theme/file_choice.h"

#include <QFileDialog>
#include <QSettings>

namespace ridgeline::widgets {

void ask_for_files(QWidget* parent, const QString& title, const QString& kinds,
                   const std::function<void(const std::vector<std::filesystem::path>&)>& chosen) {
  auto* dialog =
      new QFileDialog(parent, title, QSettings().value("open/folder").toString(), kinds + ";;All files (*)");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(QFileDialog::ExistingFiles);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, [chosen](const QStringList& names) {
    std::vector<std::filesystem::path> paths;
    for (const QString& name : names) {
      paths.emplace_back(name.toStdString());
    }
    if (!paths.empty()) {
      QSettings().setValue("open/folder", QFileInfo(names.front()).path());
      chosen(paths);
    }
  });
  dialog->open();
}

void ask_where_to_save(QWidget* parent, const QString& title, const QString& kind, const QString& suffix,
                       const QString& name,
                       const std::function<void(const QString& path, const Overwrite&)>& chosen) {
  auto* dialog = new QFileDialog(parent, title, {}, kind + " (*." + suffix + ")");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->selectFile(name);
  // A desktop's own dialog asks about the name as it was typed, before Qt would add a default suffix.
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, [=](const QString& typed) {
    const QString path = QFileInfo(typed).suffix().isEmpty() ? typed + "." + suffix : typed;
    const bool exists = QFileInfo::exists(path);
    if (exists && path != typed) {
      ask_where_to_save(parent, title, kind, suffix, path, chosen);
    } else {
      chosen(path, {.force = exists});
    }
  });
  dialog->open();
}

} // namespace ridgeline::widgets
