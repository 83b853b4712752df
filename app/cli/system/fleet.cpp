// `fleet`: serves a fleet, shows it, and saves how to reach it.
#include "app/cli/system/fleet.h"

#include "app/cli/describe.h"
#include "app/cli/output.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/device/fleet/client/fleet.h"
#include "core/device/fleet/client/status.h"
#include "core/device/fleet/server/server.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

namespace ridgeline::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

fleet::Access access_of(const Arguments& arguments) {
  return {.join = arguments.text("--join"), .creds = arguments.text("--creds")};
}

std::string instructions(const fleet::Serving& serving) {
  const bool is_local = serving.is_local;
  const std::string url = shell_quote(serving.url);
  const std::string worker = shell_quote(serving.worker_creds.string());
  return fmt::format("Serving a fleet at {}\n\n"
                     "On each worker{}, with any key that names its device:\n"
                     "  ridgeline worker --join {} --creds {} --key KEY\n\n"
                     "Where you tune{}, once; then use --device fleet:KEY:\n"
                     "  ridgeline fleet use --join {} --creds {}\n{}",
                     serving.url, is_local ? "" : ", after copying that file to it", url, worker,
                     is_local ? "" : ", likewise", url, shell_quote(serving.client_creds.string()),
                     is_local ? "\nOnly this machine can reach it. For others, add --listen 0.0.0.0\n" : "");
}

int run_serve(const Arguments& arguments) {
  fleet::ServeOptions options{.folder = arguments.text("--dir").value_or(
                                  fleet::user_folder("XDG_STATE_HOME", ".local/state") / "fleet")};
  options.listen = arguments.text("--listen").value_or(options.listen);
  options.port = static_cast<int>(arguments.integer("--port", 0, 65535).value_or(options.port));
  const Interrupt interrupt;
  const auto ready = [&](const fleet::Serving& serving) {
    print(arguments.json() ? line({{"url", serving.url},
                                   {"client_creds", serving.client_creds.string()},
                                   {"worker_creds", serving.worker_creds.string()}})
                           : instructions(serving));
    flush_results();
  };
  fleet::serve(options, ready, complain, interrupt.token());
  return exit_done;
}

std::string status_json(const fleet::FleetStatus& status) {
  Json json{{"url", status.url},
            {"keys", Json::array()},
            {"workers", Json::array()},
            {"queues", Json::array()},
            {"warnings", Json::array()}};
  const auto warn = [&](const std::string& warning) {
    if (!warning.empty()) {
      json["warnings"].push_back(warning);
    }
  };
  warn(status.warning());
  for (const fleet::Pool& pool : status.pools) {
    warn(pool.warning());
    json["keys"].push_back({{"key", pool.key},
                            {"workers", pool.workers.size()},
                            {"waiting", pool.waiting()},
                            {"trials_per_s", pool.trials_per_s()}});
    for (const fleet::Presence& worker : pool.workers) {
      json["workers"].push_back({{"name", worker.name},
                                 {"key", pool.key},
                                 {"model", worker.device.model},
                                 {"isa", worker.device.target.isa},
                                 {"emulated", worker.device.model.ends_with(measure::emulated_mark)},
                                 {"state", worker.activity.empty() ? "idle" : "busy"},
                                 {"activity", worker.activity},
                                 {"trials", worker.trials},
                                 {"trials_per_s", worker.trials_per_s},
                                 {"busy_share", worker.busy_share}});
    }
    for (const fleet::Announcement& study : pool.studies) {
      json["queues"].push_back({{"key", pool.key},
                                {"user", study.user},
                                {"title", study.title},
                                {"priority", study.priority},
                                {"waiting", study.waiting},
                                {"running", study.running},
                                {"trials", study.trials}});
    }
  }
  return line(json);
}

void print_pool(const fleet::Pool& pool) {
  print(fmt::format("\nfleet:{}: {}, {} waiting, {} trials/s\n", printable(pool.key),
                    counted(std::ssize(pool.workers), "worker"), pool.waiting(),
                    format_number(pool.trials_per_s())));
  if (const std::string warning = pool.warning(); !warning.empty()) {
    print(printable(warning) + "\n");
  }
  Table workers({"worker", "model", ">trials", ">trials/s", ">busy", "doing"});
  for (const fleet::Presence& worker : pool.workers) {
    workers.add({printable(worker.name), printable(worker.device.model), format_count(worker.trials),
                 format_number(worker.trials_per_s), fmt::format("{:.0f}%", 100 * worker.busy_share),
                 worker.activity.empty() ? "idle" : printable(worker.activity)});
  }
  Table queues({"study", "user", ">priority", ">waiting", ">running", ">trials"});
  for (const fleet::Announcement& study : pool.studies) {
    queues.add({printable(study.title), printable(study.user), std::to_string(study.priority),
                format_count(study.waiting), format_count(study.running), format_count(study.trials)});
  }
  if (!pool.workers.empty()) {
    workers.print();
  }
  if (!pool.studies.empty()) {
    queues.print();
  }
}

void print_status(const fleet::FleetStatus& status) {
  print(fmt::format("The fleet at {}{}\n", status.url,
                    status.pools.empty() ? " has no workers; `ridgeline worker` adds one" : ""));
  if (status.strangers > 0) {
    print(status.warning() + "\n");
  }
  std::ranges::for_each(status.pools, print_pool);
}

int run_status(const Arguments& arguments) {
  const Interrupt interrupt;
  fleet::Connection connection(fleet::read_credentials(fleet::with_settings(access_of(arguments))),
                               fleet::Connection::Role::client);
  const bool watches = arguments.has("--watch");
  do {
    try {
      const fleet::FleetStatus status = fleet::read_status(connection);
      if (watches && !arguments.json() && isatty(STDOUT_FILENO) != 0) {
        print("\x1b[H\x1b[2J");
      }
      arguments.json() ? print(status_json(status)) : print_status(status);
      flush_results();
    } catch (const fleet::LinkError& error) {
      if (!watches) {
        throw;
      }
      complain(error.what());
    }
  } while (watches && fleet::sleep_for(fleet::beat_s, interrupt.token()));
  return exit_done;
}

int run_use(const Arguments& arguments) {
  const fleet::Access access = access_of(arguments);
  if (!access.creds) {
    throw InputError("name the client's credentials: ridgeline fleet use --creds FILE");
  }
  const fleet::Connection connection(fleet::read_credentials(access), fleet::Connection::Role::client);
  fleet::write_settings(access);
  const std::string path = fleet::settings_path();
  print(arguments.json() ? line({{"url", connection.url()}, {"settings", path}})
                         : fmt::format("fleet:KEY now means the fleet at {}; that is saved in {}\n",
                                       connection.url(), printable(path)));
  return exit_done;
}

int run_forget(const Arguments& arguments) {
  fleet::write_settings({});
  print(arguments.json() ? line({{"url", nullptr}, {"settings", fleet::settings_path().string()}})
                         : "No fleet is saved now\n");
  return exit_done;
}

struct Action {
  std::string name;
  std::vector<std::string> options;
  int (*run)(const Arguments&);
};

int run_fleet(const Arguments& arguments) {
  static const std::vector<Action> actions{{"serve", {"--dir", "--port", "--listen", "--tls"}, run_serve},
                                           {"status", {"--join", "--creds", "--watch"}, run_status},
                                           {"use", {"--join", "--creds"}, run_use},
                                           {"forget", {}, run_forget}};
  std::vector<std::string> known(actions.size());
  std::ranges::transform(actions, known.begin(), &Action::name);
  if (arguments.words.size() != 1) {
    throw InputError("name one thing to do: " + join(known, ", "));
  }
  const auto action = std::ranges::find(actions, arguments.words[0], &Action::name);
  if (action == actions.end()) {
    throw InputError(unknown_name("action", arguments.words[0], known));
  }
  for (const auto& [name, value] : arguments.options) {
    if (name != "--json" && name != "--db" && std::ranges::count(action->options, name) == 0) {
      throw InputError(fmt::format("`ridgeline fleet {}` takes no {}", action->name, name));
    }
  }
  return action->run(arguments);
}

} // namespace

std::vector<Option> fleet_options() {
  return {{"--join", "URL", "A fleet's server (default: the one that the credentials name)"},
          {"--creds", "FILE", "A fleet's credentials (default: those that `ridgeline fleet use` saved)"},
          {"--priority", "N",
           fmt::format("Its share of a fleet's devices, from 1 to {} (default: {})", fleet::max_priority,
                       fleet::usual_priority)},
          {"--wait", "SECONDS",
           fmt::format("How long a fleet may have no worker (default: {})", fleet::Options().patience_s)}};
}

void use_fleet(const Arguments& arguments) {
  fleet::Options options{.access = access_of(arguments),
                         .priority = arguments.integer("--priority", 1, fleet::max_priority),
                         .tell = complain};
  options.patience_s = arguments.duration("--wait", true).value_or(options.patience_s);
  fleet::use_fleet(std::move(options));
}

Command fleet_command() {
  return {
      .name = "fleet",
      .summary = "Serve a fleet of other machines' devices, or show one",
      .words = "serve|status|use|forget",
      .options = {{"--dir", "DIR",
                   "serve: for its credentials and data (default: ~/.local/state/ridgeline/fleet)"},
                  {"--port", "N",
                   fmt::format("serve: 0 takes any that is free (default: {})", fleet::default_port)},
                  {"--listen", "ADDRESS", "serve: 0.0.0.0 for all (default: only this machine)"},
                  {"--tls", "", "serve: changes nothing, since TLS is always on"},
                  fleet_options()[0],
                  fleet_options()[1],
                  {"--watch", "", "status: show it anew each second"}},
      .notes = "serve runs a nats-server, and prints the line to paste on each worker. status shows workers, "
               "queues and\n"
               "throughput. use saves the URL and the credentials' path for --device fleet:KEY, and forget "
               "removes them.\n",
      .examples = {"fleet serve --listen 0.0.0.0", "fleet use --creds client.creds", "fleet status --watch"},
      .run = run_fleet};
}

} // namespace ridgeline::cli
