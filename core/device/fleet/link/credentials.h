// How to reach a fleet. Secrets are only ever in private files, never in arguments or in messages of ours.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace ridgeline::fleet {

// A file of them is a JSON object with these names.
struct Credentials {
  std::string url; // One, or a cluster's with commas between.
  std::string user;
  std::string password;
  std::string token;
  std::string nats_creds; // The path of a file with NATS's own user JWT and seed.
  std::string ca;         // The certificates to trust, as PEM text; empty for the system's.
  std::string ca_file;
  std::string tls_name; // That the server's certificate must have, if not the URL's host.
};

// What the user has said. Any may be left out.
struct Access {
  std::optional<std::string> join;
  std::optional<std::string> creds;
};

// Fills in from $RIDGELINE_JOIN and $RIDGELINE_CREDS, and then from the user's settings.
[[nodiscard]] Access with_settings(Access access);
// It also takes NATS's own .creds file. Throws InputError, whose message holds none of the file.
[[nodiscard]] Credentials read_credentials(const Access& access);
void write_credentials(const std::filesystem::path& path, const Credentials& credentials);

[[nodiscard]] std::filesystem::path settings_path();
// With no `creds`, it removes them.
void write_settings(const Access& access);

// At no moment can another user read it. Throws InputError.
void write_private(const std::filesystem::path& path, std::string_view content);
// "ridgeline" in the folder that an XDG variable names, or else in `usual` under the home folder.
[[nodiscard]] std::filesystem::path user_folder(const char* variable, const char* usual);

} // namespace ridgeline::fleet
