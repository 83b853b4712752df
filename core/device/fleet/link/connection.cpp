#include "core/device/fleet/link/connection.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/fleet/link/handles.h"
#include "core/device/fleet/link/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ridgeline::fleet {
namespace {

constexpr std::int64_t patience_ms = 5000;
constexpr std::int64_t retry_ms = 200;

// The library may deliver one last message after a subscription has ended, so it owns a share of this.
struct Listener {
  std::mutex mutex;
  std::function<void(const Message&)> handler;
};

void deliver(natsConnection*, natsSubscription*, natsMsg* raw, void* closure) {
  OwnedMessage message;
  *message.out() = raw;
  const char* reply = natsMsg_GetReply(raw);
  Owned<jsMsgMetaData, jsMsgMetaData_Destroy> meta;
  const bool is_queued = reply != nullptr && natsMsg_GetMetaData(meta.out(), raw) == NATS_OK;
  Listener& listener = **static_cast<std::shared_ptr<Listener>*>(closure);
  const std::lock_guard lock(listener.mutex);
  if (listener.handler && data_of(raw).size() <= max_message_bytes) {
    listener.handler({natsMsg_GetSubject(raw), reply == nullptr ? "" : reply, data_of(raw),
                      is_queued ? meta.get()->NumDelivered : 0});
  }
}

// The library's own words, less the place in its source.
std::string last_error(natsStatus status) {
  const char* text = nats_GetLastError(nullptr);
  const std::string_view all = text == nullptr ? "" : text;
  const std::size_t start = all.starts_with('(') ? all.find("): ") : std::string_view::npos;
  return std::string(start != std::string_view::npos ? all.substr(start + 3)
                     : all.empty()                   ? natsStatus_GetText(status)
                                                     : all);
}

// Both sides send again what a break loses, and `check` reports one that never ends.
bool comes_of_a_break(natsStatus status) {
  constexpr std::array statuses{NATS_IO_ERROR,          NATS_SSL_ERROR,
                                NATS_TIMEOUT,           NATS_INSUFFICIENT_BUFFER,
                                NATS_CONNECTION_CLOSED, NATS_CONNECTION_DISCONNECTED};
  return std::ranges::count(statuses, status) > 0;
}

void set_tls(natsOptions* options, const Credentials& credentials) {
  require(natsOptions_SetSecure(options, true), "use TLS");
  if ((!credentials.ca.empty() &&
       natsOptions_SetCATrustedCertificates(options, credentials.ca.c_str()) != NATS_OK) ||
      (!credentials.ca_file.empty() &&
       natsOptions_LoadCATrustedCertificates(options, credentials.ca_file.c_str()) != NATS_OK)) {
    throw InputError(R"(the credentials' "ca" or "ca_file" is not a certificate in PEM form)");
  }
  if (!credentials.tls_name.empty()) {
    require(natsOptions_SetExpectedHostname(options, credentials.tls_name.c_str()), "use TLS");
  }
}

natsStatus connect(natsConnection** connection, const Credentials& credentials, const char* inbox) {
  Owned<natsOptions, natsOptions_Destroy> owner;
  require(natsOptions_Create(owner.out()), "start the NATS client");
  natsOptions* options = owner.get();
  const std::vector<std::string> urls = split(credentials.url, ',');
  std::vector<const char*> pointers;
  pointers.reserve(urls.size());
  for (const std::string& url : urls) {
    pointers.push_back(url.c_str());
  }
  require(natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size())),
          "use that URL");
  // On loopback too, where another user may take the port and would be sent the password.
  set_tls(options, credentials);
  if (!credentials.nats_creds.empty()) {
    natsOptions_SetUserCredentialsFromFiles(options, credentials.nats_creds.c_str(), nullptr);
  } else if (!credentials.token.empty()) {
    natsOptions_SetToken(options, credentials.token.c_str());
  } else if (!credentials.password.empty()) {
    natsOptions_SetUserInfo(options, credentials.user.c_str(), credentials.password.c_str());
  }
  natsOptions_SetName(options, "ridgeline");
  natsOptions_SetCustomInboxPrefix(options, inbox);
  natsOptions_SetTimeout(options, patience_ms);
  natsOptions_SetWriteDeadline(options, 6 * patience_ms);
  natsOptions_SetPingInterval(options, patience_ms);
  natsOptions_SetMaxPingsOut(options, 3);
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, retry_ms);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  // By default a message waits a millisecond for company.
  natsOptions_SetSendAsap(options, true);
  // The default one prints. `check` reports what the server refuses.
  natsOptions_SetErrorHandler(options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  return natsConnection_Connect(connection, options);
}

} // namespace

void require(natsStatus status, const std::string& what) {
  if (status != NATS_OK) {
    throw LinkError(fmt::format("cannot {}: {}", what, last_error(status)));
  }
}

Connection::Connection(const Credentials& credentials, Role role)
    : url_(credentials.url), handles_(std::make_unique<Handles>()) {
  switch (const natsStatus status = connect(handles_->connection.out(), credentials,
                                            role == Role::client ? client_inbox : worker_inbox)) {
  case NATS_OK:
    break;
  case NATS_CONNECTION_AUTH_FAILED:
    throw InputError(fmt::format("the server at {} refused these credentials", url_));
  case NATS_SECURE_CONNECTION_WANTED:
    throw InputError(
        fmt::format("the server at {} has no TLS, so it was not sent the credentials. A fleet needs "
                    "TLS on every address; `ridgeline fleet serve` sets it up",
                    url_));
  case NATS_SSL_ERROR:
    throw InputError(
        fmt::format("the server at {} is not one that these credentials trust: {}. If `ridgeline "
                    "fleet serve` has written them anew, copy them again",
                    url_, last_error(status)));
  default:
    throw LinkError(fmt::format("cannot reach the fleet at {}: {}. Is `ridgeline fleet serve` running there?",
                                url_, last_error(status)));
  }
  jsOptions options;
  jsOptions_Init(&options);
  options.Wait = 2 * patience_ms;
  require(natsConnection_JetStream(handles_->jet_stream.out(), handles_->connection.get(), &options),
          "use JetStream");
  // The server meets a forbidden request with silence, so this asks with a message that nobody listens for.
  publish(std::string(role == Role::client ? jobs_prefix : reports_prefix) + "no.one", "");
  flush();
  if (const char* text = nullptr;
      natsConnection_GetLastError(handles_->connection.get(), &text) == NATS_NOT_PERMITTED) {
    throw InputError(
        role == Role::client
            ? "these credentials are not permitted to submit work or to watch the fleet; a worker's "
              "cannot. Use the client's"
            : "these credentials are not permitted to take work; a client's cannot. Pass --creds "
              "worker.creds");
  }
}

Connection::~Connection() = default;

void Connection::publish(const std::string& subject, std::string_view data, const std::string& reply) {
  if (data.size() > max_message_bytes) {
    throw InternalError("a fleet's message is over the limit");
  }
  natsConnection* connection = handles_->connection.get();
  const auto size = static_cast<int>(data.size());
  const natsStatus status =
      reply.empty()
          ? natsConnection_Publish(connection, subject.c_str(), data.data(), size)
          : natsConnection_PublishRequest(connection, subject.c_str(), reply.c_str(), data.data(), size);
  if (status != NATS_OK && !comes_of_a_break(status)) {
    const std::lock_guard lock(mutex_);
    publish_fault_ = fmt::format("cannot send {} to {} on the server at {}: {}", format_bytes(size), subject,
                                 url_, last_error(status));
  }
}

Subscription Connection::subscribe(const std::string& subject, std::function<void(const Message&)> handler) {
  const auto listener = std::make_shared<Listener>();
  listener->handler = std::move(handler);
  auto share = std::make_unique<std::shared_ptr<Listener>>(listener);
  natsSubscription* subscription = nullptr;
  require(natsConnection_Subscribe(&subscription, handles_->connection.get(), subject.c_str(), deliver,
                                   share.get()),
          "subscribe");
  natsSubscription_SetOnCompleteCB(
      subscription, [](void* closure) { delete static_cast<std::shared_ptr<Listener>*>(closure); },
      share.release());
  return {subscription, [listener](natsSubscription* ended) {
            natsSubscription_Destroy(ended);
            const std::lock_guard lock(listener->mutex);
            listener->handler = nullptr;
          }};
}

std::optional<double> Connection::flush() {
  const double start_s = now_s();
  return is_up() && natsConnection_FlushTimeout(handles_->connection.get(), patience_ms) == NATS_OK
             ? std::optional(now_s() - start_s)
             : std::nullopt;
}

bool Connection::is_up() const {
  return natsConnection_Status(handles_->connection.get()) == NATS_CONN_STATUS_CONNECTED;
}

std::uint64_t Connection::breaks() const {
  Owned<natsStatistics, natsStatistics_Destroy> statistics;
  std::uint64_t count = 0;
  natsStatistics_Create(statistics.out());
  natsConnection_GetStats(handles_->connection.get(), statistics.get());
  natsStatistics_GetCounts(statistics.get(), nullptr, nullptr, nullptr, nullptr, &count);
  return count;
}

void Connection::check() const {
  const char* text = nullptr;
  const natsStatus status = natsConnection_GetLastError(handles_->connection.get(), &text);
  const std::string cause = text == nullptr ? "" : text;
  if (natsConnection_IsClosed(handles_->connection.get())) {
    throw WorkError(fmt::format("the server at {} has closed the connection: {}", url_, cause));
  }
  if (status == NATS_NOT_PERMITTED) {
    throw WorkError(fmt::format("the server at {} does not permit all that a fleet needs: {}. docs/fleet.md "
                                "lists each role's subjects",
                                url_, cause));
  }
  if (const std::lock_guard lock(mutex_); !publish_fault_.empty()) {
    throw WorkError(publish_fault_);
  }
}

bool admits_anyone(const Credentials& credentials) {
  Owned<natsConnection, natsConnection_Destroy> connection;
  return connect(connection.out(),
                 {.url = credentials.url,
                  .ca = credentials.ca,
                  .ca_file = credentials.ca_file,
                  .tls_name = credentials.tls_name},
                 worker_inbox) == NATS_OK;
}

} // namespace ridgeline::fleet
