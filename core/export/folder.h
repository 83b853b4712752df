// What the formats that write a folder share.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

// The order's name or the default.
[[nodiscard]] std::string kernel_name(store::Library& library, const Order& order);

// Makes the order's folder, and writes each name with its content: all of them, or none. Gives the paths.
std::vector<std::filesystem::path> write_files(const Order& order,
                                               const std::vector<std::pair<std::string, std::string>>& files);

} // namespace ridgeline::exporting
