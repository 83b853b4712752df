// Generated text to read: loops, IR, assembly, a marked inner loop, or a diff.
#pragma once

#include "core/compiler/codegen/llvm/machine_code/inner_loop.h"

#include <QPlainTextEdit>

namespace ridgeline::widgets {

[[nodiscard]] QColor colour_of(codegen::Job job);

class ListingBox : public QPlainTextEdit {
public:
  enum class Style { plain, code, loop, diff };

  explicit ListingBox(const QString& name);
  // Keeps its place if the text is as it was.
  void show_listing(const std::string& text, Style style);

protected:
  void changeEvent(QEvent* event) override;

private:
  class Highlighter;
  Highlighter* highlighter_;
  std::string text_;
  QColor coloured_for_; // The theme's text colour, which the formats depend on.
};

} // namespace ridgeline::widgets
