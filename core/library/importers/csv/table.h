// A CSV table with a column for each knob and one for the time. docs/importing.md says how columns are told
// apart.
#pragma once

#include "core/library/importers/recording.h"

namespace ridgeline::importers {

// The line of an early row that has headings for a time and a knob, if there is one.
[[nodiscard]] std::optional<std::int64_t> result_headings_line(const std::filesystem::path& path);
// As `read_recordings` gives them. `file` has the path and the title. Throws InputError.
[[nodiscard]] std::vector<Recording> read_table(const std::filesystem::path& path,
                                                const TableOptions& options, Recording file,
                                                const TrialSink& sink);

} // namespace ridgeline::importers
