// Copies the studies of one library into another, but for those that it has.
#pragma once

#include "core/library/store/intake.h"
#include "core/results/import.h"

namespace ridgeline::results {

// `intake` is that of `into`, and `counts.file` is set.
void merge(store::Library& from, store::Library& into, store::Intake& intake, Imported& counts);

} // namespace ridgeline::results
