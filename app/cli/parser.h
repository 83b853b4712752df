// Reads a command line against the table of commands. It is the only file that includes CLI11.
#pragma once

#include "app/cli/command.h"

namespace ridgeline::cli {

struct Invocation {
  const Command* command = nullptr; // Null if the user asked only for `reply`.
  Arguments arguments;
  std::string reply; // Help, or the version.
};

// `words` leaves out the program's name. Throws InputError.
[[nodiscard]] Invocation parse_command_line(std::vector<std::string> words);

} // namespace ridgeline::cli
