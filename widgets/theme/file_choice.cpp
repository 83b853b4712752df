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

} // namespace ridgeline::widgets
