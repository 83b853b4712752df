// From an Artefact::object of the CPU's generator to the image that a runner loads.
#pragma once

#include <string>

namespace ridgeline {

// Runs the system's `ld`, or a cross linker if the object is for another kind of CPU. Throws WorkError.
[[nodiscard]] std::string link_image(const std::string& object);

} // namespace ridgeline
