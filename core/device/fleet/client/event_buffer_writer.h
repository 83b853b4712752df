// Puts what a worker's profiler recorded where `ridgeline profile` looks for the records of this machine.
#pragma once

#include "core/device/fleet/link/protocol.h"

namespace ridgeline::fleet {

[[nodiscard]] bool is_under_profiler();

class EventBufferWriter {
public:
  // Its events will be late by the time that it took to come here.
  void add(const EventBufferPiece& piece);

private:
  std::map<std::int64_t, std::string> paths_; // By process.
  std::size_t pieces_ = 0;
};

} // namespace ridgeline::fleet
