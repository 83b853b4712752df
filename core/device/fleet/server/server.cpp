#include "core/device/fleet/server/server.h"

#include "core/base/clock.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/device/fleet/link/protocol.h"
#include "core/device/fleet/link/streams.h"
#include "core/device/fleet/server/secrets.h"

#include <fmt/core.h>

#include <algorithm>
#include <arpa/inet.h>
#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace ridgeline::fleet {
namespace {

namespace fs = std::filesystem;

constexpr const char* certificate_name = "ridgeline-fleet";
constexpr double start_patience_s = 60;
constexpr double stop_patience_s = 5;
constexpr auto poll_period = std::chrono::milliseconds(20);

// As the server's settings take text.
std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    result += c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' '
                  ? fmt::format("\\x{:02x}", static_cast<int>(c))
                  : std::string(1, c);
  }
  return result + '"';
}

std::string user_entry(const Credentials& user, const std::vector<std::string>& sends,
                       const std::vector<std::string>& hears) {
  const auto list = [](std::vector<std::string> subjects) {
    std::ranges::transform(subjects, subjects.begin(), in_quotes);
    return join(subjects, ", ");
  };
  return fmt::format("    {{user: {}, password: {}, permissions: {{publish: [{}], subscribe: [{}]}}}}\n",
                     in_quotes(user.user), in_quotes(user.password), list(sends), list(hears));
}

std::string users_text(const Credentials& client, const Credentials& worker) {
  const auto under = [](const std::string& prefix) { return prefix + (prefix.ends_with('.') ? ">" : ".>"); };
  const std::string get_object = std::string("$JS.API.DIRECT.GET.") + objects_stream;
  const std::string ack = std::string("$JS.ACK.") + jobs_stream;
  // From NATS 2.14 on, a domain and an account's hash may come before the stream.
  const std::string newer_ack = std::string("$JS.ACK.*.*.") + jobs_stream;
  return user_entry(
             client,
             {under(jobs_prefix), under(studies_prefix), under(objects_prefix), "$JS.API.>", "$JS.FC.>"},
             {under(client_inbox), under(reports_prefix), under(workers_prefix)}) +
         user_entry(worker,
                    {under(pull_prefix), under(ack), under(newer_ack), under(reports_prefix),
                     under(workers_prefix), get_object, under(get_object)},
                    {under(worker_inbox), under(studies_prefix)});
}

Descriptor lock_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) {
    fs::permissions(folder, fs::perms::owner_all, error);
  }
  Descriptor lock(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock) {
    throw InputError(fmt::format("cannot use the folder {}: {}", folder.string(),
                                 error ? error.message() : std::strerror(errno)));
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    throw InputError(
        fmt::format("a fleet is being served from {} already; --dir names another folder", folder.string()));
  }
  return lock;
}

bool has_ended(const Process& process) {
  siginfo_t info{};
  return waitid(P_PID, process.id(), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

class Server {
public:
  explicit Server(const ServeOptions& options)
      : folder_(fs::absolute(options.folder).lexically_normal()),
        listen_(options.listen == "localhost" ? "127.0.0.1" : options.listen), port_(options.port) {
    if (in6_addr address{}; inet_pton(AF_INET, listen_.c_str(), &address) != 1 &&
                            inet_pton(AF_INET6, listen_.c_str(), &address) != 1) {
      throw InputError(fmt::format(
          "--listen takes one of this machine's addresses, or 0.0.0.0 for all, not '{}'", listen_));
    }
    lock_ = lock_folder(folder_);
    if (!fs::exists(folder_ / "server.crt") || !fs::exists(folder_ / "server.key")) {
      const Certificate made = make_certificate(certificate_name);
      write_private(folder_ / "server.key", made.key);
      write_private(folder_ / "server.crt", made.certificate);
    }
    client_ = credentials_of("client");
    worker_ = credentials_of("worker");
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    if (process_ && process_->id() > 0) {
      kill(process_->id(), SIGTERM);
      for (const double end_s = now_s() + stop_patience_s; !has_ended(*process_) && now_s() < end_s;) {
        std::this_thread::sleep_for(poll_period);
      }
    }
  }

  // Throws WorkError.
  void start() {
    process_.reset();
    write_private(folder_ / "server.conf", settings());
    write_private(folder_ / "server.log", "");
    const Descriptor log(open((folder_ / "server.log").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    // With setpriv it dies when this program does, however that ends.
    process_ = std::make_unique<Process>(
        Process::Setup{.command = {"setpriv", "--pdeathsig", "KILL", program_, "-c", folder_ / "server.conf"},
                       .output = log.get(),
                       .own_group = true});
    port_ = await_port();
    Credentials own = client_;
    own.url = url(listen_ == "0.0.0.0" ? "127.0.0.1" : listen_ == "::" ? "::1" : listen_);
    Connection connection(own, Connection::Role::client);
    make_streams(connection);
  }

  Serving publish_credentials() {
    client_.url = worker_.url = url(listen_ == "0.0.0.0" || listen_ == "::" ? host_name() : listen_);
    write_credentials(folder_ / "client.creds", client_);
    write_credentials(folder_ / "worker.creds", worker_);
    return {client_.url, folder_ / "client.creds", folder_ / "worker.creds",
            listen_.starts_with("127.") || listen_ == "::1"};
  }

  // How it ended, if it has.
  std::optional<std::string> end() {
    return has_ended(*process_) ? std::optional(describe_end(process_->wait())) : std::nullopt;
  }

private:
  [[nodiscard]] std::string url(const std::string& host) const {
    return fmt::format("tls://{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]", port_);
  }

  [[nodiscard]] Credentials credentials_of(const std::string& user) const {
    const fs::path path = folder_ / (user + ".creds");
    Credentials made{.user = user,
                     .password = fs::exists(path) ? read_credentials({.creds = path}).password : ""};
    made.password = made.password.empty() ? make_password() : made.password;
    made.ca = read_file(folder_ / "server.crt");
    made.tls_name = certificate_name;
    return made;
  }

  [[nodiscard]] std::string settings() const {
    const auto at = [&](const char* name) { return in_quotes((folder_ / name).string()); };
    return fmt::format("# `ridgeline fleet serve` writes this anew at each start.\n"
                       "host: {}\nport: {}\nmax_payload: {}\njetstream {{store_dir: {}}}\n"
                       "tls {{cert_file: {}, key_file: {}, timeout: 10}}\n"
                       "authorization {{\n  timeout: 10\n  users: [\n{}  ]\n}}\n",
                       in_quotes(listen_), port_ == 0 ? -1 : port_, max_message_bytes, at("store"),
                       at("server.crt"), at("server.key"), users_text(client_, worker_));
  }

  // Its log gives the port, and otherwise the cause.
  int await_port() {
    constexpr std::string_view mark = "Listening for client connections on ";
    for (const double end_s = now_s() + start_patience_s;; std::this_thread::sleep_for(poll_period)) {
      const bool is_over = has_ended(*process_) || now_s() > end_s;
      const std::string log = read_file(folder_ / "server.log");
      if (const std::size_t at = log.find(mark);
          !is_over && at != std::string::npos && log.find('\n', at) != std::string::npos) {
        const std::string line = log.substr(at, log.find('\n', at) - at);
        return static_cast<int>(parse_integer(line.substr(line.rfind(':') + 1)).value_or(port_));
      }
      if (is_over) {
        const std::string last = split(trim(log), '\n').back();
        throw WorkError(
            fmt::format("nats-server did not start: {}{}",
                        last.substr(last.find("] ") == std::string::npos ? 0 : last.rfind("] ") + 2),
                        last.find("in use") == std::string::npos ? "" : "; --port names another"));
      }
    }
  }

  fs::path program_ = server_program();
  fs::path folder_;
  std::string listen_;
  int port_;
  Descriptor lock_;
  Credentials client_;
  Credentials worker_;
  std::unique_ptr<Process> process_;
};

} // namespace

fs::path server_program() {
  const char* path = std::getenv("PATH");
  // Debian puts it where only root's PATH looks.
  for (const std::string& folder : split(std::string(path == nullptr ? "" : path) + ":/usr/sbin", ':')) {
    if (fs::path program = fs::path(folder) / "nats-server";
        !folder.empty() && access(program.c_str(), X_OK) == 0) {
      return program;
    }
  }
  throw WorkError("nats-server is not installed; on Debian and Ubuntu: sudo apt install nats-server");
}

void serve(const ServeOptions& options, const std::function<void(const Serving&)>& ready,
           const std::function<void(const std::string&)>& tell, const std::stop_token& stop) {
  // For the files that the server makes itself.
  umask(077);
  Server server(options);
  server.start();
  ready(server.publish_credentials());
  for (bool is_up = true; !stop.stop_requested();
       std::this_thread::sleep_for(is_up ? 5 * poll_period : 50 * poll_period)) {
    if (const auto end = is_up ? server.end() : std::nullopt) {
      tell("nats-server " + *end + "; starting it again");
      is_up = false;
    }
    try {
      if (!is_up) {
        server.start();
        is_up = true;
      }
    } catch (const std::runtime_error& error) {
      tell(error.what());
    }
  }
}

} // namespace ridgeline::fleet
