#include "widgets/chart/chart.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "widgets/state/workspace.h"

#include <QBuffer>
#include <QClipboard>
#include <QFileDialog>
#include <QGuiApplication>
#include <QPainter>
#include <QSvgGenerator>

namespace ridgeline::widgets {

void save_chart(Chart& chart, const QString& path, Picture kind) {
  const auto paint_on = [&chart](QPaintDevice& device) {
    QPainter painter(&device);
    painter.setRenderHint(QPainter::Antialiasing);
    chart.paint_picture(painter);
  };
  QBuffer buffer;
  if (kind == Picture::svg) {
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setSize(chart.picture_size());
    svg.setViewBox(QRect({}, chart.picture_size()));
    svg.setResolution(96);
    paint_on(svg);
  } else {
    QImage image(chart.picture_size() * 2, QImage::Format_RGB32);
    image.setDevicePixelRatio(2);
    paint_on(image);
    image.save(&buffer, "PNG");
  }
  write_file(path.toStdString(), buffer.data().toStdString());
}

void ask_to_save_chart(Chart& chart, Picture kind, Workspace& workspace, QWidget* parent) {
  const QString suffix = kind == Picture::svg ? "svg" : "png";
  auto* dialog = new QFileDialog(parent, "Save chart", {}, suffix.toUpper() + " picture (*." + suffix + ")");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(suffix);
  dialog->selectFile(QString("study-%1.%2").arg(workspace.selection().study().id).arg(suffix));
  QObject::connect(dialog, &QFileDialog::fileSelected, parent,
                   [&chart, &workspace, kind](const QString& path) {
                     try {
                       save_chart(chart, path, kind);
                       Q_EMIT workspace.remark("Saved " + path);
                     } catch (const std::exception& error) {
                       Q_EMIT workspace.problem(error.what());
                     }
                   });
  dialog->open();
}

void copy_chart(const Chart& chart, Workspace& workspace) {
  QGuiApplication::clipboard()->setText(QString::fromStdString(chart.csv()));
  Q_EMIT workspace.remark("Copied the chart's data as CSV");
}

std::string csv_text(const std::string& text) {
  const std::string safe = text.find_first_of("=+-@\t\r") == 0 ? "'" + text : text;
  if (safe.find_first_of(",\"\r\n") == std::string::npos) {
    return safe;
  }
  return '"' + join(split(safe, '"'), "\"\"") + '"';
}

} // namespace ridgeline::widgets
