// Every colour of the window. Painting code asks for them each time it paints, and the style sheet names
// them, so nothing else holds a colour.
#pragma once

#include <QColor>
#include <QLinearGradient>

#include <array>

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
  QColor vendor;                // The vendor library's line.
  std::array<QColor, 7> series; // For lines that stand for studies or strategies, and are labelled.
};

// Those of the theme in use.
[[nodiscard]] const Colours& colours();
// `share` of `over`, laid on `under`.
[[nodiscard]] QColor blend(const QColor& under, const QColor& over, float share);
// Behind a selected row.
[[nodiscard]] QColor selected_colour();

// Viridis, from 0 for the worst to 1 for the best.
[[nodiscard]] QColor heat(double share);
// For text on that.
[[nodiscard]] QColor on_heat(double share);
// The heat for a thin line, which must stand out from the panel.
[[nodiscard]] QColor heat_line(double share);
// The heat at each share of the way is that share to the `power`.
[[nodiscard]] QLinearGradient heat_gradient(const QPointF& worst, const QPointF& best, double power = 1);

// Sets the application's style, font, palette and style sheet.
void apply_theme(Theme theme);

} // namespace ridgeline::widgets
