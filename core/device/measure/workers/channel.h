// Whole messages over a socket between a device and a worker.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ridgeline::measure {

// Both wait as long as it takes, and fail only if the other side has gone.
[[nodiscard]] bool send_message(int socket, char kind, std::string_view body);
// The first byte is the kind.
[[nodiscard]] std::optional<std::string> receive_message(int socket);

} // namespace ridgeline::measure
