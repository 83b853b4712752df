// Asks for files to open, or for a place to save one.
#pragma once

#include "core/base/files/outputs.h"

#include <QString>

#include <filesystem>
#include <functional>
#include <vector>

class QWidget;

namespace ridgeline::widgets {

inline constexpr const char* recorded_kinds = "Kernel Tuner caches, T4 files and tables (*.json *.gz *.csv)";

// It starts in the folder that the last ones came from. `chosen` is called later, with at least one, or
// never.
void ask_for_files(QWidget* parent, const QString& title, const QString& kinds,
                   const std::function<void(const std::vector<std::filesystem::path>&)>& chosen);

// `kind` describes the files that end in `suffix`, and `name` is the one to suggest. If the chosen file
// exists, the user has agreed to replace it.
void ask_where_to_save(QWidget* parent, const QString& title, const QString& kind, const QString& suffix,
                       const QString& name,
                       const std::function<void(const QString& path, const Overwrite&)>& chosen);

} // namespace ridgeline::widgets
