#include "core/device/fleet/client/event_buffer_writer.h"

#include "core/base/files/file.h"
#include "core/profiler/capture/event_buffer.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <unistd.h>

namespace ridgeline::fleet {

bool is_under_profiler() {
  return std::getenv(capture::event_buffer_variable) != nullptr;
}

void EventBufferWriter::add(const EventBufferPiece& piece) {
  if (!is_under_profiler() || ++pieces_ > max_event_buffer_pieces || piece.clock_ns < 0 ||
      static_cast<std::size_t>(piece.offset) > max_event_buffer_pieces * max_inline_bytes) {
    return;
  }
  const std::string path =
      fmt::format("{}/{}{}{}", std::getenv(capture::event_buffer_variable), piece.process,
                  capture::remote_ending, capture::clock_ns() - piece.clock_ns);
  const Descriptor file(open(paths_.try_emplace(piece.process, path).first->second.c_str(),
                             O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // The reader takes a file with gaps, as it does that of a program that was killed.
  [[maybe_unused]] const ssize_t written =
      pwrite(file.get(), piece.bytes.data(), piece.bytes.size(), piece.offset);
}

} // namespace ridgeline::fleet
