// Owners for the NATS client's handles, for the files of this folder.
#pragma once

#include "core/device/fleet/link/connection.h"

#include <nats/nats.h>

namespace ridgeline::fleet {

// `out` is where a function puts a new handle. Each `destroy` takes null too.
template <typename T, void (*destroy)(T*)>
class Owned {
public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy(handle_); }

  [[nodiscard]] T* get() const { return handle_; }
  [[nodiscard]] T** out() { return &handle_; }

private:
  T* handle_ = nullptr;
};

using OwnedMessage = Owned<natsMsg, natsMsg_Destroy>;

struct Connection::Handles {
  Owned<natsConnection, natsConnection_Destroy> connection;
  Owned<jsCtx, jsCtx_Destroy> jet_stream;
};

[[nodiscard]] inline std::string_view data_of(const natsMsg* message) {
  return {natsMsg_GetData(message), static_cast<std::size_t>(natsMsg_GetDataLength(message))};
}

// Throws LinkError unless it is NATS_OK. `what` follows "cannot".
void require(natsStatus status, const std::string& what);

} // namespace ridgeline::fleet
