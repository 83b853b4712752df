// Profiles a runner here for a client that runs under `ridgeline profile`, which reads the files as its own.
#pragma once

#include "core/device/fleet/link/protocol.h"
#include "core/profiler/capture/event_buffer_folder.h"

namespace ridgeline::fleet {

class Recorder {
public:
  // For the runner. Throws WorkError if this installation has no capture library.
  [[nodiscard]] std::vector<std::string> environment() const { return folder_.environment(); }
  // Once that has ended: its files, in pieces that each fit a message. Throws WorkError unless they are
  // whole.
  [[nodiscard]] std::vector<EventBufferPiece> pieces() const;

private:
  capture::EventBufferFolder folder_;
};

} // namespace ridgeline::fleet
