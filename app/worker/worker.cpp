// `ridgeline-worker`, which `ridgeline worker` starts. A small device has it with no `ridgeline`, so it reads
// its own arguments.
#include "core/device/fleet/worker/worker.h"
#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"
#include "core/base/version.h"

#include <fmt/core.h>

#include <algorithm>
#include <getopt.h>

namespace {

using namespace ridgeline;

constexpr std::size_t max_name_bytes = 100;
constexpr int max_jobs = 256;

constexpr const char* usage =
    "Usage: ridgeline-worker --creds FILE --key KEY [--join URL] [--device NAME]... [--name NAME] [--jobs "
    "N]\n"
    "Offers this machine's devices to a fleet. `ridgeline worker --help` says more.\n";

// A study's title is another user's text.
void tell(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 127; }, ' ');
  std::fputs(("ridgeline: " + text + "\n").c_str(), stderr);
}

void take(fleet::WorkerOptions& options, const std::string& name, const std::string& value) {
  if (name == "join") {
    options.access.join = value;
  } else if (name == "creds") {
    options.access.creds = value;
  } else if (name == "key") {
    options.key = value;
  } else if (name == "device") {
    std::ranges::copy(split(value, ','), std::back_inserter(options.devices));
  } else if (name == "name") {
    options.name = value.size() <= max_name_bytes
                       ? value
                       : throw InputError(fmt::format("--name takes at most {} characters", max_name_bytes));
  } else if (name == "jobs") {
    const std::int64_t jobs = parse_integer(value).value_or(0);
    if (jobs < 1 || jobs > max_jobs) {
      throw InputError(fmt::format("--jobs must be a whole number from 1 to {}, not '{}'", max_jobs, value));
    }
    options.jobs = static_cast<int>(jobs);
  } else if (name == "share") {
    options.replay_share = parse_real(value).value_or(-1);
    if (options.replay_share < 0 || options.replay_share > 1000) {
      throw InputError(fmt::format("--share must be a number from 0 to 1,000, not '{}'", value));
    }
  }
}

// Empty if they ask only for text, which it has printed.
std::optional<fleet::WorkerOptions> read_arguments(int argc, char** argv) {
  std::vector<option> table;
  std::vector<std::string> known;
  for (const char* name : {"join", "creds", "key", "device", "name", "jobs", "share", "db"}) {
    table.push_back({name, required_argument, nullptr, 0});
    known.push_back(std::string("--") + name);
  }
  table.insert(table.end(),
               {{"help", no_argument, nullptr, 'h'}, {"version", no_argument, nullptr, 'v'}, {}});
  fleet::WorkerOptions options;
  for (int index = 0, found = 0; (found = getopt_long(argc, argv, ":h", table.data(), &index)) != -1;) {
    const std::string word = split(argv[optind - 1], '=').front();
    if (found == 'h' || found == 'v') {
      fmt::print("{}", found == 'h' ? usage : fmt::format("ridgeline {}\n", version()));
      return std::nullopt;
    }
    if (found != 0) {
      throw InputError(found == ':' ? word + " needs a value" : unknown_name("option", word, known));
    }
    take(options, table[index].name, optarg);
  }
  if (optind < argc) {
    throw InputError("`ridgeline worker` takes only options; see `ridgeline worker --help`");
  }
  if (options.key.empty()) {
    throw InputError("name the key to offer this machine's devices under, such as: --key v100");
  }
  return options;
}

} // namespace

int main(int argc, char** argv) {
  try {
    if (const auto options = read_arguments(argc, argv)) {
      const Interrupt interrupt;
      fleet::run_worker(*options, tell, interrupt.token());
    }
    return 0;
  } catch (const std::exception& error) {
    tell(error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}
