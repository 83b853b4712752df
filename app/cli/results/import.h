// What `import` and `library merge` share.
#pragma once

#include "app/cli/arguments.h"

namespace ridgeline::cli {

// Stores the files and reports on them. Gives the exit status.
int import_files(const Arguments& arguments, const std::vector<std::string>& files);

} // namespace ridgeline::cli
