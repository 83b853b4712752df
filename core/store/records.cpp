#include "core/store/records.h"

#include <array>

namespace ridgeline::store {

const char* to_string(State state) {
  constexpr std::array names{"running", "paused", "done", "stopped", "interrupted", "failed"};
  return names.at(static_cast<std::size_t>(state));
}

const char* to_string(Request request) {
  constexpr std::array names{"run", "pause", "stop"};
  return names.at(static_cast<std::size_t>(request));
}

} // namespace ridgeline::store
