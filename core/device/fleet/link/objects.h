// Large things travel through JetStream's object store, named by their SHA-256, so each is sent once. This
// release of NATS's C client has no calls for the store, so these follow its published layout: a stream of
// chunks, and a JSON description of each object.
#pragma once

#include "core/device/fleet/link/connection.h"

#include <iosfwd>

namespace ridgeline::fleet {

// Throws WorkError if it cannot be read or is over the limit.
[[nodiscard]] std::string object_name(std::istream& content);
// Unless `again`, it is sent only if the store lacks it. Throws LinkError.
void put_object(Connection& connection, const std::string& name, std::istream& content, bool again);
// False if the store lacks it, or has it damaged. Throws LinkError.
[[nodiscard]] bool get_object(Connection& connection, const std::string& name, std::ostream& content);

} // namespace ridgeline::fleet
