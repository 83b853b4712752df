// The space that a stored study searches, with its constraints, which the library does not keep.
#pragma once

#include "core/store/records.h"

#include <memory>

namespace ridgeline::widgets {

// Slow, so call it from a Job. Throws InputError if the space can no longer be made as it was.
[[nodiscard]] std::shared_ptr<const Space> space_of(const store::Study& study);

} // namespace ridgeline::widgets
