#include "core/base/version.h"

namespace ridgeline {

const char* version() {
  return RIDGELINE_VERSION;
}

} // namespace ridgeline
