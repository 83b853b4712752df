#include "widgets/start/kernel_examples.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "widgets/state/data_folder.h"
#include "widgets/state/workspace.h"

#include <QFile>

namespace ridgeline::widgets {

QString unpack_example(const QString& name) {
  const std::filesystem::path path = data_folder("examples") / name.toStdString();
  if (std::error_code ignored; !exists(path, ignored)) {
    QFile packed(":/ridgeline/examples/" + name);
    if (!packed.open(QIODevice::ReadOnly)) {
      throw InputError("there is no example called " + name.toStdString());
    }
    write_file(path, packed.readAll().toStdString());
  }
  return QString::fromStdString(path.string());
}

void open_sample_trace(Workspace& workspace) {
  try {
    static_cast<void>(unpack_example("pipeline.c"));
    Q_EMIT workspace.trace_wanted({unpack_example("pipeline.json")});
  } catch (const InputError& error) {
    Q_EMIT workspace.problem(error.what());
  }
}

} // namespace ridgeline::widgets
