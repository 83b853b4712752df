// What `export --format json` writes. Its header comes before its "trials".
#pragma once

#include "core/library/importers/recording_builder.h"

namespace ridgeline::importers {

inline constexpr const char* own_study_format = "ridgeline-study";

void read_own_knobs(const Json& header, RecordingBuilder& builder);
void read_own_trial(const Json& entry, RecordingBuilder& builder);
void describe_own_study(const Json& header, Recording& recording);

} // namespace ridgeline::importers
