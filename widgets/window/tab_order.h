// Views make their controls in any order, and some come and go, so Qt's own order of creation jumps about.
#pragma once

class QWidget;

namespace ridgeline::widgets {

// The control that Tab, or Shift+Tab, leads to in the order of the layouts. Null if `from` is no stop.
[[nodiscard]] QWidget* next_tab_stop(QWidget& root, QWidget* from, bool forward);

} // namespace ridgeline::widgets
