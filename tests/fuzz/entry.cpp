// libFuzzer's way in. $RIDGELINE_FUZZ names the target.
#include "tests/fuzz/targets.h"

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

namespace {

const ridgeline::fuzz::Target& chosen_target() {
  const char* name = std::getenv("RIDGELINE_FUZZ");
  for (const ridgeline::fuzz::Target& target : ridgeline::fuzz::targets()) {
    if (name != nullptr && target.name == name) {
      return target;
    }
  }
  throw std::runtime_error("set RIDGELINE_FUZZ to one of the names in tests/fuzz/targets.cpp");
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ridgeline::fuzz::Target& target = chosen_target();
  static_cast<void>(target.accepts({reinterpret_cast<const char*>(data), size}));
  return 0;
}
