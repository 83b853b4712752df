// Times a task's top configs again, with today's generator, compiler and source, as a study of its own.
#pragma once

#include "core/tuner/study/study.h"

namespace ridgeline::results {

// The entrants come from every study of the result's task, device and thread count. Throws InputError if it
// cannot run here.
[[nodiscard]] study::StudyPlan remeasure_plan(store::Library& library, const store::Study& result);

// This machine's device for a result, with its threads and its instructions. Throws InputError, with the
// cause alone, if there is none.
[[nodiscard]] measure::DeviceInfo device_for(const store::Study& result);

} // namespace ridgeline::results
