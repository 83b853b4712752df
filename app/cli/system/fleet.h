// What lets any command that takes a device use one of a fleet's.
#pragma once

#include "app/cli/command.h"

namespace ridgeline::cli {

[[nodiscard]] std::vector<Option> fleet_options();
// By those options.
void use_fleet(const Arguments& arguments);

} // namespace ridgeline::cli
