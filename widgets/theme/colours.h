// Every colour of the window. Painting code asks for them each time it paints, and the style sheet names
// them, so nothing else holds a colour.
#pragma once

#include <QColor>

namespace ridgeline::widgets {

enum class Theme { light, dark };

struct Colours {
  QColor background;
  QColor panel;
  QColor raised; // Buttons on a panel.
  QColor line;
  QColor text;
  QColor muted;
  QColor accent;
  QColor on_accent;
  QColor good;
  QColor bad;
  QColor vendor; // The vendor library's line.
};

// Those of the theme in use.
[[nodiscard]] const Colours& colours();
// `share` of `over`, laid on `under`.
[[nodiscard]] QColor blend(const QColor& under, const QColor& over, float share);
// Behind a selected row.
[[nodiscard]] QColor selected_colour();

// Sets the application's style, font, palette and style sheet.
void apply_theme(Theme theme);

} // namespace ridgeline::widgets
