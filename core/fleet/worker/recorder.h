// Profiles a runner here for a client that runs under `ridgeline profile`, which reads the files as its own.
#pragma once

#include "core/base/file.h"
#include "core/fleet/link/protocol.h"

namespace ridgeline::fleet {

class Recorder {
public:
  // Throws WorkError if this installation has no capture library.
  Recorder();

  // For the runner.
  [[nodiscard]] const std::vector<std::string>& environment() const { return environment_; }
  // Once that has ended: its files, in pieces that each fit a message.
  [[nodiscard]] std::vector<SpoolPiece> pieces() const;

private:
  TemporaryFolder folder_;
  std::vector<std::string> environment_;
};

} // namespace ridgeline::fleet
