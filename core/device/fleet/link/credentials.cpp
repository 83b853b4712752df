#include "core/device/fleet/link/credentials.h"

#include "core/base/error.h"
#include "core/base/files/file.h"
#include "core/base/text.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>
#include <unistd.h>

namespace ridgeline::fleet {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::pair<std::string, std::string*>>;

constexpr std::uintmax_t max_file_bytes = 1 << 20;

Names names_of(Credentials& x) {
  return {{"url", &x.url},
          {"user", &x.user},
          {"password", &x.password},
          {"token", &x.token},
          {"nats_creds", &x.nats_creds},
          {"ca", &x.ca},
          {"ca_file", &x.ca_file},
          {"tls_name", &x.tls_name}};
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == 0 ? std::nullopt : std::optional<std::string>(value);
}

// The parser's own messages quote the text, which may be a secret, and so may a name that is not known.
void read_names(const fs::path& path, const std::string& text, const Names& names) {
  nlohmann::json object;
  try {
    object = nlohmann::json::parse(text, nullptr, true, true);
  } catch (const nlohmann::json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, error.byte - 1);
    throw InputError(fmt::format("{}, line {}: this is not JSON in UTF-8", path.string(),
                                 std::ranges::count(before, '\n') + 1));
  } catch (const nlohmann::json::exception&) {
    throw InputError(path.string() + ": a number is out of range");
  }
  std::vector<std::string> known;
  for (const auto& [name, value] : names) {
    known.push_back(name);
    if (const auto found = object.find(name); found != object.end()) {
      if (!found->is_string()) {
        throw InputError(fmt::format("{}: \"{}\" must be text in quotes", path.string(), name));
      }
      *value = found->get<std::string>();
      object.erase(found);
    }
  }
  if (!object.is_object() || !object.empty()) {
    throw InputError(fmt::format("{} must be a JSON object with no names but these: {}", path.string(),
                                 join(known, ", ")));
  }
}

void write_names(const fs::path& path, const Names& names) {
  nlohmann::ordered_json object;
  for (const auto& [name, value] : names) {
    if (!value->empty()) {
      object[name] = *value;
    }
  }
  write_private(path, object.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::string read_secret(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error) || fs::file_size(path, error) > max_file_bytes) {
    throw InputError(fmt::format("there is no file of credentials at {}; `ridgeline fleet serve` makes them",
                                 path.string()));
  }
  // systemd hands a service its credentials through an access list, which shows as the group's right to read.
  if ((fs::status(path, error).permissions() & (fs::perms::others_all | fs::perms::group_write)) !=
      fs::perms::none) {
    throw InputError(fmt::format("other users can open the credentials in {}; run: chmod 600 {}",
                                 path.string(), shell_quote(path.string())));
  }
  return read_file(path);
}

// Throws InputError unless it is [nats://|tls://]HOST[:PORT].
void check_url(std::string_view url) {
  if (url.find('@') != std::string_view::npos) {
    throw InputError("the fleet's URL must hold no user or password, since others could see it; put those in "
                     "the file of credentials");
  }
  std::string_view rest = url.substr(url.starts_with("nats://") ? 7 : url.starts_with("tls://") ? 6 : 0);
  const bool is_bracketed = rest.starts_with('[') && rest.find(']') != std::string_view::npos;
  const std::size_t end = is_bracketed ? rest.find(']') + 1 : std::min(rest.find(':'), rest.size());
  const std::string_view host = is_bracketed ? rest.substr(1, end - 2) : rest.substr(0, end);
  rest.remove_prefix(end);
  const std::int64_t port = rest.empty()            ? 1
                            : rest.starts_with(':') ? parse_integer(rest.substr(1)).value_or(0)
                                                    : 0;
  const auto fits = [](char c) { return is_in_name(c) || c == '.' || c == '-' || c == ':'; };
  if (host.empty() || !std::ranges::all_of(host, fits) || port < 1 || port > 65535) {
    throw InputError(fmt::format("'{}' is not a fleet's URL, such as tls://head.example.org:4322", url));
  }
}

void check_urls(const std::string& urls) {
  std::ranges::for_each(split(urls, ','), check_url);
}

} // namespace

fs::path user_folder(const char* name, const char* usual) {
  const std::string xdg = variable(name).value_or("");
  return (xdg.starts_with('/') ? fs::path(xdg) : fs::path(variable("HOME").value_or(".")) / usual) /
         "ridgeline";
}

fs::path settings_path() {
  return user_folder("XDG_CONFIG_HOME", ".config") / "fleet.json";
}

Access with_settings(Access access) {
  access.join = access.join ? access.join : variable("RIDGELINE_JOIN");
  access.creds = access.creds ? access.creds : variable("RIDGELINE_CREDS");
  // The saved URL belongs with the saved credentials, and with no others.
  if (std::error_code ignored; !access.creds && fs::exists(settings_path(), ignored)) {
    std::string url;
    read_names(settings_path(), read_file(settings_path()),
               {{"join", &url}, {"creds", &access.creds.emplace()}});
    access.join = access.join || url.empty() ? access.join : url;
  }
  return access;
}

void write_settings(const Access& access) {
  std::error_code ignored;
  if (!access.creds) {
    fs::remove(settings_path(), ignored);
    return;
  }
  std::string url = access.join.value_or("");
  std::string creds = fs::absolute(*access.creds).lexically_normal();
  fs::create_directories(settings_path().parent_path(), ignored);
  write_names(settings_path(), {{"join", &url}, {"creds", &creds}});
}

Credentials read_credentials(const Access& access) {
  if (access.join) {
    check_urls(*access.join);
  }
  if (!access.creds) {
    throw InputError("a fleet needs credentials: give --creds FILE, or save them with `ridgeline fleet use`. "
                     "`ridgeline fleet serve` makes them");
  }
  const fs::path path = *access.creds;
  const std::string text = read_secret(path);
  Credentials credentials;
  if (trim(text).starts_with("-----BEGIN NATS")) {
    credentials.nats_creds = path;
  } else {
    read_names(path, text, names_of(credentials));
    for (std::string* file : {&credentials.nats_creds, &credentials.ca_file}) {
      *file = file->empty() ? "" : (path.parent_path() / *file).string();
    }
    if (!credentials.nats_creds.empty()) {
      read_secret(credentials.nats_creds);
    }
  }
  if (credentials.password.empty() && credentials.token.empty() && credentials.nats_creds.empty()) {
    throw InputError(path.string() +
                     R"( holds no credentials: it needs "user" and "password", "token" or "nats_creds")");
  }
  credentials.url = access.join.value_or(credentials.url);
  if (credentials.url.empty()) {
    throw InputError(path.string() + " names no server; give --join URL");
  }
  check_urls(credentials.url);
  return credentials;
}

void write_credentials(const fs::path& path, const Credentials& credentials) {
  Credentials copy = credentials;
  write_names(path, names_of(copy));
}

void write_private(const fs::path& path, std::string_view content) {
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkstemp(draft.data()));
  if (!file || write(file.get(), content.data(), content.size()) != std::ssize(content) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    unlink(draft.c_str());
    throw InputError(fmt::format("cannot write {}: {}", path.string(), cause));
  }
}

} // namespace ridgeline::fleet
