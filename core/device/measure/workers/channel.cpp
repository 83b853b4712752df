#include "core/device/measure/workers/channel.h"

#include "core/device/measure/workers/wire.h"

#include <cerrno>
#include <cstdint>
#include <sys/socket.h>

namespace ridgeline::measure {
namespace {

template <typename Move>
bool move_all(std::size_t size, Move move) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = move(done);
    if (count == 0 || (count < 0 && errno != EINTR)) {
      return false;
    }
    done += count < 0 ? 0 : count;
  }
  return true;
}

bool receive_all(int socket, void* data, std::size_t size) {
  return move_all(
      size, [&](std::size_t done) { return recv(socket, static_cast<char*>(data) + done, size - done, 0); });
}

} // namespace

bool send_message(int socket, char kind, std::string_view body) {
  const std::string bytes = (wire::encode(static_cast<std::uint32_t>(body.size() + 1)) + kind).append(body);
  return move_all(bytes.size(), [&](std::size_t done) {
    return send(socket, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL);
  });
}

std::optional<std::string> receive_message(int socket) {
  std::uint32_t size = 0;
  if (!receive_all(socket, &size, sizeof size) || size == 0) {
    return std::nullopt;
  }
  std::string bytes(size, 0);
  return receive_all(socket, bytes.data(), size) ? std::optional(std::move(bytes)) : std::nullopt;
}

} // namespace ridgeline::measure
