// The menu bar, which gives every action an entry and a shortcut.
#pragma once

namespace ridgeline::widgets {

class MainWindow;

void add_menus(MainWindow& window);

} // namespace ridgeline::widgets
