// The two ways to say which values a study should go on searching: the filter's, or one from a menu.
#pragma once

#include "widgets/state/filter.h"

class QMenu;

namespace ridgeline::widgets {

class Workspace;

// The study's narrowing, but with the filter's values for each knob that the filter limits.
[[nodiscard]] Narrowing narrowed_to(const Filter& filter, const store::Study& study);

// The menu then lists the knobs each time that it opens, and each knob its values.
void set_up_pin_menu(QMenu* menu, Workspace& workspace);

} // namespace ridgeline::widgets
