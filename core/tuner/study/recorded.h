// Recorded spaces as studies: a plan that replays one, and what the library keeps of one.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::study {

// Study::strategy of a study that holds a whole file.
inline constexpr const char* whole_import = "import";

// A plan with its task, device and recording set. Of its task, only the text and the title are filled in.
[[nodiscard]] StudyPlan replay_plan(std::shared_ptr<const Recording> recording);

// Reads a recorded study's file again. Throws InputError if that has gone or changed.
[[nodiscard]] std::shared_ptr<const Recording> recording_of(const store::Study& study);

// What a replay and an import of the recording have in common.
[[nodiscard]] store::Study recorded_study(const Recording& recording);

} // namespace ridgeline::study
