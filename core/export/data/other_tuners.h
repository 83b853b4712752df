// The formats of other tuners. Neither Kernel Tuner's nor T4 has all of Ridgeline's statuses, so a failure
// also has its own under "ridgeline_status", which importing reads back.
#pragma once

#include "core/export/export.h"

namespace ridgeline::exporting {

// The lines that a study was imported from, as they were.
[[nodiscard]] std::string log_text(store::Library& library, const Order& order);
[[nodiscard]] std::string kernel_tuner_text(store::Library& library, const Order& order);
[[nodiscard]] std::string t4_text(store::Library& library, const Order& order);

// An exported log has no signature, since its lines are TVM's. It is one if the library holds all of its
// lines, and imported them from another file.
[[nodiscard]] bool is_exported_log(store::Library& library, const std::filesystem::path& file);

} // namespace ridgeline::exporting
