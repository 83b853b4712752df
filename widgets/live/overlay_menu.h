// The menu that chooses which studies Live draws over the one on show.
#pragma once

class QMenu;

namespace ridgeline::widgets {

class Workspace;

// The menu then fills itself each time that it opens.
void set_up_overlay_menu(QMenu* menu, Workspace& workspace);

} // namespace ridgeline::widgets
