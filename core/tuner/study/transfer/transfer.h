// What the library knows of like tasks, as a prior: first configs to try, and an estimate that has learnt
// from their trials. docs/search.md gives the method.
#pragma once

#include "core/device/measure/devices.h"
#include "core/device/measure/problem.h"
#include "core/library/store/library.h"

namespace ridgeline::study {

// Leaves the prior as it is if nothing in the library is like `study`. A stored study learns only from those
// before it, so that it resumes with the prior that it began with.
void add_transfer(store::Library& library, const store::Study& study, measure::Problem& problem);

} // namespace ridgeline::study
