// A study's task as it was measured, for showing, explaining and exporting the study.
#pragma once

#include "core/library/store/library.h"
#include "core/task/task.h"

namespace ridgeline::study {

// A user's kernel that has been edited, moved or deleted comes from the study's own copy. A study from before
// schema 4 has none, and gets the file as it is now, whose fingerprint may differ. Throws InputError.
[[nodiscard]] Task studied_task(store::Library& library, const store::Study& study);

} // namespace ridgeline::study
