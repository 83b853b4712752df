// Who is in a fleet at one moment, and the one device that each key stands for.
#pragma once

#include "core/device/fleet/link/connection.h"
#include "core/device/fleet/link/protocol.h"

namespace ridgeline::fleet {

// The workers under one key.
struct Pool {
  std::string key;
  std::vector<Presence> workers; // By name. There may be none.
  std::vector<Announcement> studies;

  // The commonest model, with the cores and the memory of the least that can run its code. These two need a
  // worker.
  [[nodiscard]] measure::DeviceInfo device() const;
  // What all those workers can do.
  [[nodiscard]] Needs needs() const;
  // A sentence, if the workers are of different models.
  [[nodiscard]] std::string warning() const;
  [[nodiscard]] double trials_per_s() const;
  [[nodiscard]] std::int64_t waiting() const;
};

struct FleetStatus {
  std::string url;
  std::vector<Pool> pools; // By key.
  int strangers = 0;       // Workers that speak another version of the protocol.

  // Null unless it has a worker.
  [[nodiscard]] const Pool* find(const std::string& key) const;
  // A sentence, if there are strangers.
  [[nodiscard]] std::string warning() const;
};

// Throws LinkError.
[[nodiscard]] FleetStatus read_status(Connection& connection);

} // namespace ridgeline::fleet
