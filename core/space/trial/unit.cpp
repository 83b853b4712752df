#include "core/space/trial/unit.h"

namespace ridgeline {

const char* to_string(Language language) {
  constexpr std::array names{"c", "c++", "cuda", "opencl"};
  return names.at(static_cast<std::size_t>(language));
}

} // namespace ridgeline
