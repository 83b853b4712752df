// Scripts that complete commands, options and their values, made from the table of commands.
#pragma once

#include <string>

namespace ridgeline::cli {

[[nodiscard]] std::string bash_completion();
[[nodiscard]] std::string zsh_completion();

} // namespace ridgeline::cli
