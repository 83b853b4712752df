// A connection to a NATS server, which comes back by itself after any break. Any thread may use it.
#pragma once

#include "core/base/error.h"
#include "core/device/fleet/link/credentials.h"

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>

namespace ridgeline::fleet {

// The server did not answer. Trying again later may help.
class LinkError : public WorkError {
public:
  using WorkError::WorkError;
};

struct Message {
  std::string_view subject;
  std::string_view reply;
  std::string_view data;
  std::uint64_t deliveries = 0; // Of a message from a queue, this one included.
};

// Its handler is never running once it has gone.
using Subscription = std::shared_ptr<void>;

class Connection {
public:
  enum class Role : std::uint8_t { client, worker };

  // Throws InputError if the server refuses the credentials, or they may not do a client's work, and
  // LinkError if it cannot be reached.
  Connection(const Credentials& credentials, Role role);
  ~Connection();

  // Never waits. A message may be lost in a break; `check` reports any other failure to send it.
  void publish(const std::string& subject, std::string_view data, const std::string& reply = {});
  // The handler runs on a thread of the subscription's, and must not throw.
  [[nodiscard]] Subscription subscribe(const std::string& subject,
                                       std::function<void(const Message&)> handler);
  // Waits until the server has all that was published, and gives the time of that round trip. Empty in a
  // break.
  std::optional<double> flush();

  [[nodiscard]] bool is_up() const;
  [[nodiscard]] std::uint64_t breaks() const;
  // Throws WorkError if a message or a subscription was refused, or if the connection has ended for good, as
  // it does when the server no longer takes the credentials.
  void check() const;
  [[nodiscard]] const std::string& url() const { return url_; }

  struct Handles; // In handles.h, for the files that call NATS.
  [[nodiscard]] const Handles& handles() const { return *handles_; }

private:
  std::string url_;
  std::unique_ptr<Handles> handles_;
  mutable std::mutex mutex_;
  std::string publish_fault_; // The latest. Under the mutex.
};

// Whether that server lets in someone who has no credentials.
[[nodiscard]] bool admits_anyone(const Credentials& credentials);

} // namespace ridgeline::fleet
