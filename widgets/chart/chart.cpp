#include "widgets/chart/chart.h"

#include "core/base/text.h"
#include "widgets/state/workspace.h"
#include "widgets/theme/file_choice.h"

#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QPainter>
#include <QSvgGenerator>

namespace ridgeline::widgets {

QByteArray png_of(QImage image) {
  image.setText("Software", "Ridgeline");
  QBuffer buffer;
  image.save(&buffer, "PNG");
  return buffer.data();
}

void save_chart(Chart& chart, const QString& path, Picture kind, const Overwrite& overwrite) {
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
    svg.setDescription("Drawn by Ridgeline");
    paint_on(svg);
  } else {
    QImage image(chart.picture_size() * 2, QImage::Format_RGB32);
    image.setDevicePixelRatio(2);
    paint_on(image);
    buffer.setData(png_of(image));
  }
  write_output(path.toStdString(), buffer.data().toStdString(), overwrite);
}

void ask_to_save_chart(Chart& chart, Picture kind, Workspace& workspace, QWidget* parent) {
  const QString suffix = kind == Picture::svg ? "svg" : "png";
  ask_where_to_save(parent, "Save chart", suffix.toUpper() + " picture", suffix,
                    QString("study-%1.%2").arg(workspace.selection().study().id).arg(suffix),
                    [&chart, &workspace, kind](const QString& path, const Overwrite& overwrite) {
                      try {
                        save_chart(chart, path, kind, overwrite);
                        Q_EMIT workspace.remark("Saved " + path);
                      } catch (const std::exception& error) {
                        Q_EMIT workspace.problem(error.what());
                      }
                    });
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
