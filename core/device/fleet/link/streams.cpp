#include "core/device/fleet/link/streams.h"

#include "core/device/fleet/link/handles.h"
#include "core/device/fleet/link/protocol.h"

#include <nlohmann/json.hpp>

namespace ridgeline::fleet {
namespace {

constexpr double day_s = 86400;
constexpr double abandoned_s = 600;
constexpr std::int64_t max_queued_bytes = std::int64_t{256} << 20;
constexpr std::int64_t max_pulls = 1 << 16;

std::int64_t nanoseconds(double time_s) {
  return static_cast<std::int64_t>(time_s * 1e9);
}

jsCtx* context(Connection& connection) {
  return connection.handles().jet_stream.get();
}

void add_stream(Connection& connection, const std::string& name, const std::string& subject,
                const std::function<void(jsStreamConfig&)>& configure) {
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  const char* subjects = subject.c_str();
  config.Name = name.c_str();
  config.Subjects = &subjects;
  config.SubjectsLen = 1;
  config.MaxMsgSize = max_message_bytes;
  config.Storage = js_MemoryStorage;
  configure(config);
  jsErrCode code{};
  const natsStatus status = js_AddStream(nullptr, context(connection), &config, nullptr, &code);
  require(code == JSStreamNameExistErr ? NATS_OK : status, "make the JetStream stream " + name);
}

} // namespace

void make_streams(Connection& connection) {
  // The last heartbeat or announcement of each, until it falls silent.
  for (const auto& [bucket, prefix] :
       {std::pair(workers_bucket, workers_prefix), {studies_bucket, studies_prefix}}) {
    add_stream(connection, std::string("KV_") + bucket, std::string(prefix) + ">",
               [](jsStreamConfig& config) {
                 config.MaxMsgsPerSubject = 1;
                 config.MaxAge = config.Duplicates = nanoseconds(silence_s);
                 config.MaxBytes = max_queued_bytes / 16;
                 config.Discard = js_DiscardNew;
                 config.AllowRollup = true;
                 config.DenyDelete = true;
               });
  }
  add_stream(connection, objects_stream, std::string(objects_prefix) + ">", [](jsStreamConfig& config) {
    config.Storage = js_FileStorage;
    config.MaxAge = nanoseconds(day_s);
    config.Discard = js_DiscardNew;
    config.AllowRollup = true;
    config.AllowDirect = true;
  });
  add_stream(connection, jobs_stream, std::string(jobs_prefix) + "*", [](jsStreamConfig& config) {
    config.Retention = js_WorkQueuePolicy;
    config.MaxAge = nanoseconds(day_s);
    config.MaxBytes = max_queued_bytes;
  });
}

void make_queue(Connection& connection, const std::string& queue) {
  const std::string subject = jobs_prefix + queue;
  jsConsumerConfig config;
  jsConsumerConfig_Init(&config);
  config.Durable = queue.c_str();
  config.FilterSubject = subject.c_str();
  config.DeliverPolicy = js_DeliverAll;
  config.AckPolicy = js_AckExplicit;
  config.AckWait = nanoseconds(silence_s);
  config.MaxWaiting = config.MaxAckPending = max_pulls;
  config.InactiveThreshold = nanoseconds(abandoned_s);
  const auto add = [&](jsErrCode* code) {
    return js_AddConsumer(nullptr, context(connection), jobs_stream, &config, nullptr, code);
  };
  jsErrCode code{};
  natsStatus status = add(&code);
  if (code == JSStreamNotFoundErr) {
    make_streams(connection);
    status = add(nullptr);
  }
  require(status, "make the study's queue");
}

void remove_queue(Connection& connection, const std::string& queue) {
  // Nothing depends on the answers, so it does not wait for them.
  const std::string stream = jobs_stream;
  const std::string nobody = std::string(client_inbox) + ".nobody";
  connection.publish("$JS.API.CONSUMER.DELETE." + stream + "." + queue, "", nobody);
  connection.publish("$JS.API.STREAM.PURGE." + stream, R"({"filter":")" + (jobs_prefix + queue) + "\"}",
                     nobody);
}

std::optional<std::int64_t> jobs_in(Connection& connection, const std::string& queue) {
  Owned<jsConsumerInfo, jsConsumerInfo_Destroy> info;
  const natsStatus status =
      js_GetConsumerInfo(info.out(), context(connection), jobs_stream, queue.c_str(), nullptr, nullptr);
  if (status == NATS_NOT_FOUND) {
    return std::nullopt;
  }
  require(status, "read the study's queue");
  return static_cast<std::int64_t>(info.get()->NumPending) + info.get()->NumAckPending;
}

std::optional<Refusal> refusal_in(std::string_view reply) {
  nlohmann::json answer = nlohmann::json::parse(reply, nullptr, false);
  if (!answer.is_object() || !answer["error"].is_object()) {
    return std::nullopt;
  }
  nlohmann::json& error = answer["error"];
  return Refusal{.cause = error["description"].dump(), .may_pass = error["code"] == 503};
}

std::optional<std::vector<std::string>> bucket_values(Connection& connection, const char* bucket) {
  Owned<kvStore, kvStore_Destroy> store;
  const natsStatus status = js_KeyValue(store.out(), context(connection), bucket);
  if (status == NATS_NOT_FOUND) {
    return std::nullopt;
  }
  require(status, "list the fleet, which needs JetStream");
  Owned<kvWatcher, kvWatcher_Destroy> watcher;
  require(kvStore_WatchAll(watcher.out(), store.get(), nullptr), "list the fleet");
  std::vector<std::string> values;
  while (true) {
    Owned<kvEntry, kvEntry_Destroy> entry;
    // An entry that expires just as the list is read leaves the watcher waiting for it.
    const natsStatus next =
        kvWatcher_Next(entry.out(), watcher.get(), static_cast<std::int64_t>(2e3 * beat_s));
    require(next == NATS_TIMEOUT ? NATS_OK : next, "list the fleet");
    if (entry.get() == nullptr) {
      return values;
    }
    if (const int size = kvEntry_ValueLen(entry.get()); size > 0) {
      values.emplace_back(static_cast<const char*>(kvEntry_Value(entry.get())), size);
    }
  }
}

} // namespace ridgeline::fleet
