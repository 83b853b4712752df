// What a fleet keeps in JetStream. Only a client may call these, and all throw LinkError.
#pragma once

#include "core/device/fleet/link/connection.h"

#include <vector>

namespace ridgeline::fleet {

// Makes those that are missing. An operator may have made any of them already, with more replicas.
void make_streams(Connection& connection);

// A queue is a consumer, which the server removes once nobody has used it for long.
void make_queue(Connection& connection, const std::string& queue);
// With the jobs in it.
void remove_queue(Connection& connection, const std::string& queue);
// The jobs that wait or that workers hold. Empty if there is no such queue.
[[nodiscard]] std::optional<std::int64_t> jobs_in(Connection& connection, const std::string& queue);

struct Refusal {
  std::string cause;
  bool may_pass = false; // As when a cluster is choosing its leader.
};

// Reads JetStream's reply to a job that was published. Empty unless the reply is an error.
[[nodiscard]] std::optional<Refusal> refusal_in(std::string_view reply);

// The values that have not expired; none if there is no such bucket.
[[nodiscard]] std::optional<std::vector<std::string>> bucket_values(Connection& connection,
                                                                    const char* bucket);

} // namespace ridgeline::fleet
