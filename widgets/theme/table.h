// A flat, read-only table with quiet rules between its rows. It paints its own cells and headings, because
// the style sheet's painting costs several times as much and a live study repaints them often.
#pragma once

#include <QTableView>

namespace ridgeline::widgets {

// A model gives a cell's Tone under this role, as an int.
inline constexpr int tone_role = Qt::UserRole + 1;

[[nodiscard]] QTableView* make_table(const QString& name, int padding);

} // namespace ridgeline::widgets
