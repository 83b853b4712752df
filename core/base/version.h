// The release's number, in a file of its own so that changing it rebuilds nothing else.
#pragma once

namespace ridgeline {

[[nodiscard]] const char* version();

} // namespace ridgeline
