// What every chart can do, however it is drawn: save as PNG or SVG, and give its data as CSV.
#pragma once

#include "core/base/files/outputs.h"

#include <QSize>
#include <QString>

class QImage;
class QPainter;
class QWidget;

namespace ridgeline::widgets {

class Workspace;

class Chart {
public:
  virtual ~Chart() = default;

  [[nodiscard]] virtual QSize picture_size() const = 0;
  virtual void paint_picture(QPainter& painter) = 0;
  [[nodiscard]] virtual std::string csv() const = 0;
};

enum class Picture { png, svg };

// With the mark by which Ridgeline knows its own pictures.
[[nodiscard]] QByteArray png_of(QImage image);
// Throws InputError.
void save_chart(Chart& chart, const QString& path, Picture kind, const Overwrite& overwrite = {});
// Asks where to save it, and tells the workspace how that went.
void ask_to_save_chart(Chart& chart, Picture kind, Workspace& workspace, QWidget* parent);
void copy_chart(const Chart& chart, Workspace& workspace);

// Quoted where it must be, and marked as text where a spreadsheet would run it as a formula.
[[nodiscard]] std::string csv_text(const std::string& text);

} // namespace ridgeline::widgets
