#include "app/cli/manual/help.h"

#include "app/cli/system/fleet.h"

#include <fmt/core.h>

#include <algorithm>

namespace ridgeline::cli {
namespace {

std::string examples(const std::vector<std::string>& lines) {
  std::string text = "\nExamples:\n";
  for (const std::string& line : lines) {
    text += fmt::format("  ridgeline {}\n", line);
  }
  return text;
}

} // namespace

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  if (!command.forwards &&
      (command.opens_devices || std::ranges::count(options, "--device", &Option::name) > 0)) {
    std::ranges::copy(fleet_options(), std::back_inserter(options));
  }
  options.push_back(
      {"--db", "FILE", "The library (default: $RIDGELINE_DB, else ~/.local/share/ridgeline/library.db)"});
  if (!command.forwards) {
    options.push_back({"--json", "", "Print one JSON value instead of text"});
  }
  options.push_back({"--help", "", "Show this text", "-h"});
  return options;
}

std::string form_of(const Option& option) {
  return (option.letter.empty() ? "" : option.letter + ", ") + option.name +
         (option.value.empty() ? "" : " " + option.value);
}

std::string usage_of(const Command& command) {
  return fmt::format("ridgeline {} {}{}[OPTIONS]", command.name, command.words,
                     command.words.empty() ? "" : " ");
}

std::string program_help() {
  std::string text =
      "Ridgeline finds the fastest way to run a tensor operation on this machine, and exports it.\n\n"
      "Usage: ridgeline [--db FILE] [--json] COMMAND ...\n"
      "       ridgeline COMMAND --help\n"
      "       ridgeline --version\n\nCommands:\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:<9} {}\n", command.name, command.summary);
  }
  return text +
         examples({"tune matmul m=512 n=512 k=512 --time 10", "export 1 --format lib -o gemm --name gemm",
                   "gui"}) +
         "\nExit status: 0 done, 1 the work failed, 2 bad usage or input, 130 interrupted with all saved.\n";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n\nOptions:\n", command.summary, usage_of(command));
  for (const Option& option : options_of(command)) {
    text += fmt::format("  {:<24} {}\n", form_of(option), option.help);
  }
  return text + (command.notes.empty() ? "" : "\n" + command.notes) + examples(command.examples);
}

} // namespace ridgeline::cli
