// `fleet serve`: a nats-server with its settings and credentials, all in one private folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace ridgeline::fleet {

inline constexpr int default_port = 4322; // Debian's own nats-server service has 4222.

struct ServeOptions {
  std::filesystem::path folder; // Credentials that are there already stay valid.
  std::string listen = "127.0.0.1";
  int port = default_port; // 0 for any that is free.
};

struct Serving {
  std::string url;
  std::filesystem::path client_creds;
  std::filesystem::path worker_creds;
  bool is_local = false; // It listens on loopback.
};

// The installed nats-server. Throws WorkError.
[[nodiscard]] std::filesystem::path server_program();

// Runs until `stop`, and starts the server again whenever it dies. `ready` is called once. Throws InputError,
// and WorkError if the server cannot start the first time.
void serve(const ServeOptions& options, const std::function<void(const Serving&)>& ready,
           const std::function<void(const std::string&)>& tell, const std::stop_token& stop);

} // namespace ridgeline::fleet
