// The text of --help, made from the table of commands.
#pragma once

#include "app/cli/command.h"

namespace ridgeline::cli {

// The command's own, and those that all commands share.
[[nodiscard]] std::vector<Option> options_of(const Command& command);
// "-o, --output PATH"
[[nodiscard]] std::string form_of(const Option& option);
// "ridgeline resume STUDY [OPTIONS]"
[[nodiscard]] std::string usage_of(const Command& command);

[[nodiscard]] std::string program_help();
[[nodiscard]] std::string command_help(const Command& command);

} // namespace ridgeline::cli
