// Man pages, made from the table of commands as --help is.
#pragma once

#include "app/cli/command.h"

namespace ridgeline::cli {

[[nodiscard]] std::string program_man_page();
[[nodiscard]] std::string command_man_page(const Command& command);

} // namespace ridgeline::cli
