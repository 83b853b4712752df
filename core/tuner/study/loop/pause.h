// What a study does when it is asked to pause, whether it tunes one task or a network.
#pragma once

#include "core/library/store/library.h"

#include <stop_token>

namespace ridgeline::study {

// Saves it as paused, and waits until it is asked to go on or to stop. Gives the seconds that it waited, and
// leaves it running but unsaved, so that the caller can first take those off its clock.
[[nodiscard]] double sit_out_pause(store::Library& library, store::Study& study, const std::stop_token& stop,
                                   const std::function<void()>& save);

} // namespace ridgeline::study
