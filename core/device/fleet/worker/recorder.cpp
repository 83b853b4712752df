#include "core/device/fleet/worker/recorder.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fstream>

namespace ridgeline::fleet {

std::vector<EventBufferPiece> Recorder::pieces() const {
  if (const std::vector<capture::Loss> losses = folder_.losses(); !losses.empty()) {
    throw WorkError("the worker's profile is not whole: " + losses.front().text);
  }
  std::vector<EventBufferPiece> pieces;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    const std::optional<std::int64_t> process = parse_integer(entry.path().stem().string());
    std::ifstream file(entry.path(), std::ios::binary);
    std::string bytes(max_inline_bytes, 0);
    for (std::int64_t offset = 0; process && file.read(bytes.data(), std::ssize(bytes)).gcount() > 0;
         offset += file.gcount()) {
      if (pieces.size() == max_event_buffer_pieces) {
        throw WorkError("the worker's profile is over a fleet's limit of " +
                        format_bytes(max_event_buffer_pieces * max_inline_bytes) + "; ask for fewer --calls");
      }
      pieces.push_back({*process, capture::clock_ns(), offset, bytes.substr(0, file.gcount())});
    }
  }
  return pieces;
}

} // namespace ridgeline::fleet
